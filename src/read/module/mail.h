/* The module for messages and web pages: GMime and Gumbo. It stands apart from the module of large
 * formats, which takes twice as long to load, because a mail filter runs once for each message. */
#ifndef READ_MODULE_MAIL_H
#define READ_MODULE_MAIL_H

#include "base/module.h"

#include <gmime/gmime.h>
#include <gumbo.h>

/* clang-format off */
#define MAIL_SYMBOLS(X) \
    X(g_base64_decode_inplace) X(g_object_unref) X(g_type_check_instance_is_a) X(g_mime_init) \
    X(g_mime_data_wrapper_set_encoding) X(g_mime_data_wrapper_write_to_stream) \
    X(g_mime_header_get_name) X(g_mime_header_get_raw_value) X(g_mime_header_list_get_count) \
    X(g_mime_header_list_get_header) X(g_mime_header_list_get_header_at) \
    X(g_mime_message_get_type) X(g_mime_message_get_mime_part) \
    X(g_mime_message_part_get_type) X(g_mime_message_part_get_message) \
    X(g_mime_multipart_get_type) X(g_mime_multipart_get_count) X(g_mime_multipart_get_part) \
    X(g_mime_multipart_get_prologue) X(g_mime_part_get_type) X(g_mime_part_get_content) \
    X(g_mime_object_get_content_type_parameter) X(g_mime_object_get_header_list) \
    X(g_mime_parser_new_with_stream) X(g_mime_parser_construct_message) \
    X(g_mime_parser_options_new) X(g_mime_parser_options_free) \
    X(g_mime_parser_options_set_warning_callback) X(g_mime_stream_mem_new) \
    X(g_mime_stream_mem_new_with_buffer) X(g_mime_stream_mem_get_byte_array) \
    X(g_mime_utils_header_decode_text) X(g_mime_utils_header_encode_text) \
    X(gumbo_normalized_tagname) X(gumbo_parse_with_options) X(gumbo_tagn_enum) \
    X(kGumboDefaultOptions)
/* clang-format on */

typedef struct mail_module {
    MAIL_SYMBOLS(BW_POINTER_TO)
} mail_module;

/* NULL until mail_load has succeeded. */
extern const mail_module *_Atomic mail_lib;
bool mail_load(bagwise_error *error);

#endif
