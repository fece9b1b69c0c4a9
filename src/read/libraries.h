/* The large libraries, each loaded when it is first used.
 *
 * With all that they bring, these are some forty shared objects, and mapping them takes longer than
 * most small jobs. A library that cannot be loaded ends the program, as it would if it were linked.
 */
#ifndef READ_LIBRARIES_H
#define READ_LIBRARIES_H

#include <archive.h>
#include <archive_entry.h>
#include <gmime/gmime.h>
#include <libxml/HTMLparser.h>
#include <libxml/parserInternals.h>
#include <unicode/ubrk.h>
#include <unicode/ucnv.h>
#include <unicode/utext.h>

/* X(prefix, name): the library's function prefix##name is the member `name`. */
/* clang-format off */
#define GMIME_FUNCTIONS(X) \
    X(g_mime_, charset_canon_name) \
    X(g_mime_, content_type_get_parameter) \
    X(g_mime_, content_type_is_type) \
    X(g_mime_, data_wrapper_write_to_stream) \
    X(g_mime_, filter_charset_new) \
    X(g_mime_, filter_complete) \
    X(, g_object_unref) \
    X(, g_type_check_instance_is_a) \
    X(g_mime_, header_get_name) \
    X(g_mime_, header_get_value) \
    X(g_mime_, header_list_get_count) \
    X(g_mime_, header_list_get_header_at) \
    X(g_mime_, init) \
    X(g_mime_, message_get_mime_part) \
    X(g_mime_, message_get_type) \
    X(g_mime_, message_part_get_message) \
    X(g_mime_, message_part_get_type) \
    X(g_mime_, multipart_get_count) \
    X(g_mime_, multipart_get_part) \
    X(g_mime_, multipart_get_prologue) \
    X(g_mime_, multipart_get_type) \
    X(g_mime_, object_get_content_type) \
    X(g_mime_, object_get_header_list) \
    X(g_mime_, parser_construct_message) \
    X(g_mime_, parser_new_with_stream) \
    X(g_mime_, parser_options_get_default) \
    X(g_mime_, parser_options_set_fallback_charsets) \
    X(g_mime_, part_get_content) \
    X(g_mime_, part_get_type) \
    X(g_mime_, stream_mem_get_byte_array) \
    X(g_mime_, stream_mem_new) \
    X(g_mime_, stream_mem_new_with_buffer) \
    X(g_mime_, utils_decode_8bit) \
    X(g_mime_, utils_header_encode_text)

#define LIBARCHIVE_FUNCTIONS(X) \
    X(archive_, entry_filetype) \
    X(archive_, entry_hardlink) \
    X(archive_, entry_pathname) \
    X(archive_, error_string) \
    X(archive_, filter_bytes) \
    X(archive_, filter_count) \
    X(archive_, read_data) \
    X(archive_, read_free) \
    X(archive_, read_header_position) \
    X(archive_, read_new) \
    X(archive_, read_next_header) \
    X(archive_, read_open) \
    X(archive_, read_open_filename) \
    X(archive_, read_open_memory) \
    X(archive_, read_support_filter_bzip2) \
    X(archive_, read_support_filter_xz) \
    X(archive_, read_support_filter_zstd) \
    X(archive_, read_support_format_empty) \
    X(archive_, read_support_format_raw) \
    X(archive_, read_support_format_tar) \
    X(archive_, read_support_format_zip_seekable)

#define LIBXML_FUNCTIONS(X) \
    X(, htmlCreateMemoryParserCtxt) \
    X(, htmlCtxtUseOptions) \
    X(, htmlFreeParserCtxt) \
    X(, htmlParseDocument) \
    X(, xmlCreatePushParserCtxt) \
    X(, xmlCtxtUseOptions) \
    X(, xmlFreeParserCtxt) \
    X(, xmlInitParser) \
    X(, xmlParseChunk) \
    X(, xmlStopParser) \
    X(, xmlSwitchEncoding)

#define ICU_FUNCTIONS(X) \
    X(, ubrk_close) \
    X(, ubrk_next) \
    X(, ubrk_open) \
    X(, ubrk_setUText) \
    X(, ucnv_detectUnicodeSignature) \
    X(, utext_close) \
    X(, utext_openUTF8)
/* clang-format on */

#define FUNCTION_MEMBER(prefix, name) __typeof__(prefix##name) *(name);

typedef struct gmime_functions {
    GMIME_FUNCTIONS(FUNCTION_MEMBER)
} gmime_functions;

typedef struct libarchive_functions {
    LIBARCHIVE_FUNCTIONS(FUNCTION_MEMBER)
} libarchive_functions;

typedef struct libxml_functions {
    LIBXML_FUNCTIONS(FUNCTION_MEMBER)
} libxml_functions;

typedef struct icu_functions {
    ICU_FUNCTIONS(FUNCTION_MEMBER)
} icu_functions;

/* Any thread may call these. The library is ready for use when they return. */
const gmime_functions *gmime(void);
const libarchive_functions *libarchive(void);
const libxml_functions *libxml(void);
const icu_functions *icu(void);

#endif
