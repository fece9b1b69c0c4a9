/* The module of large formats: libarchive, libxml2 and ICU, which are loaded together because each
 * is linked to the next. The readers call those libraries' own functions, through its table. */
#ifndef READ_MODULE_FORMATS_H
#define READ_MODULE_FORMATS_H

#include "base/module.h"

#include <archive.h>
#include <archive_entry.h>
#include <libxml/parser.h>
#include <locale.h>
#include <unicode/ubrk.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/ulocdata.h>
#include <unicode/utext.h>

/* libarchive spells names in the thread's locale, and drops those that it cannot. */
extern locale_t utf8_locale;

/* clang-format off */
#define FORMATS_SYMBOLS(X) \
    X(utf8_locale) \
    X(archive_errno) X(archive_error_string) X(archive_filter_bytes) X(archive_filter_count) \
    X(archive_entry_new) X(archive_entry_free) X(archive_entry_filetype) X(archive_entry_hardlink) \
    X(archive_entry_pathname) X(archive_entry_set_mode) X(archive_entry_set_pathname) \
    X(archive_read_new) X(archive_read_free) X(archive_read_data) X(archive_read_next_header) \
    X(archive_read_open) X(archive_read_open_filename) X(archive_read_open_memory) \
    X(archive_read_header_position) X(archive_read_support_filter_by_code) \
    X(archive_read_support_format_empty) X(archive_read_support_format_raw) \
    X(archive_read_support_format_tar) X(archive_read_support_format_zip_seekable) \
    X(archive_write_new) X(archive_write_free) X(archive_write_open) X(archive_write_close) \
    X(archive_write_header) X(archive_write_data) X(archive_write_add_filter) \
    X(archive_write_set_format_raw) X(archive_write_set_format_zip) X(archive_write_set_options) \
    X(archive_write_set_bytes_in_last_block) \
    X(xmlCreatePushParserCtxt) X(xmlFreeParserCtxt) X(xmlCtxtUseOptions) X(xmlParseChunk) \
    X(xmlStopParser) X(xmlSetGenericErrorFunc) \
    X(ubrk_open) X(ubrk_close) X(ubrk_setUText) X(ubrk_next) X(utext_openUTF8) X(utext_close) \
    X(ucnv_open) X(ucnv_close) X(ucnv_toUnicode) X(ucnv_fromUnicode) X(ucnv_setToUCallBack) \
    X(ucnv_setFromUCallBack) X(UCNV_TO_U_CALLBACK_STOP) X(UCNV_FROM_U_CALLBACK_STOP) \
    X(ucsdet_open) X(ucsdet_close) X(ucsdet_setText) X(ucsdet_detectAll) X(ucsdet_getName) \
    X(ulocdata_open) X(ulocdata_close) X(ulocdata_getExemplarSet) X(uset_charAt) X(uset_close)
/* clang-format on */

typedef struct formats_module {
    FORMATS_SYMBOLS(BW_POINTER_TO)
} formats_module;

/* NULL until formats_load has succeeded. */
extern const formats_module *_Atomic lib;
bool formats_load(bagwise_error *error);

#endif
