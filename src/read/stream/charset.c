#include "read/stream/charset.h"

#include "read/module/formats.h"

/* A label stands for the wider charset that Windows writes under it, as in the WHATWG's Encoding
 * Standard. To ICU, names such as cp949 would be IBM's. */
const char *charset_of_label(const char *label) {
    static const char *const meanings[][2] = {
        {WESTERN, "windows-1252 cp1252 x-cp1252 iso-8859-1 iso8859-1 iso_8859-1 latin1 l1 ascii "
                  "us-ascii ansi_x3.4-1968"},
        {"Windows-1250", "windows-1250 cp1250 x-cp1250"},
        {"Windows-1251", "windows-1251 cp1251 x-cp1251 win-1251"},
        {"Windows-1254", "windows-1254 cp1254 iso-8859-9 iso8859-9 latin5"},
        {"Windows-874", "cp874 tis-620 iso-8859-11 dos-874"},
        {"Windows-932", "shift_jis shift-jis sjis x-sjis ms_kanji ms932 windows-31j csshiftjis"},
        {"GB18030", "gb2312 gb_2312 gb_2312-80 csgb2312 chinese iso-ir-58"},
        {"GBK", "x-gbk"},
        {"Windows-949", "cp949 uhc euc-kr cseuckr ks_c_5601-1987 ks_c_5601-1989 ksc5601 ksc_5601 "
                        "korean"},
        {"Windows-950", "cp950 big5 cn-big5 csbig5 x-x-big5"},
        {"ISO-8859-8", "iso-8859-8-i iso-8859-8-e logical visual"},
        {"KOI8-R", "koi koi8 koi8_r"},
        {"UTF-8", "utf-8 utf8 unicode-1-1-utf-8"},
        /* Under this name, a mark would be put before each piece that is written back. */
        {"UTF-16LE", "utf-16 utf16 ucs-2 unicode"},
    };
    for (size_t i = 0; i < BW_LENGTH(meanings); i++)
        if (span_in(span_trim(bw_text_of(label)), meanings[i][1]))
            return meanings[i][0];
    return label;
}

bool recoder_open(recoder *self, const char *from, const char *to, bool strict,
                  bagwise_error *error) {
    if (!formats_load(error))
        return false;
    UErrorCode status = *from ? U_ZERO_ERROR : U_FILE_ACCESS_ERROR; /* "" is the locale's */
    self->from = lib->ucnv_open(from, &status);
    self->to = lib->ucnv_open(to, &status);
    if (strict) {
        lib->ucnv_setToUCallBack(self->from, lib->UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL,
                                 &status);
        lib->ucnv_setFromUCallBack(self->to, lib->UCNV_FROM_U_CALLBACK_STOP, NULL, NULL, NULL,
                                   &status);
    }
    if (status == U_MEMORY_ALLOCATION_ERROR)
        return fail_memory(error);
    return U_SUCCESS(status) ||
           fail_usage(error,
                      "there is no encoding \"%s\"; `encoding` takes names such as cp1252, "
                      "macintosh, cp850, cp874 and gbk",
                      from);
}

void recoder_close(recoder *self) {
    if (!self->from)
        return;
    lib->ucnv_close(self->from);
    lib->ucnv_close(self->to);
}

/* ucnv_convertEx would hold back the text just before a bad character. */
bool recode(recoder *self, bagwise_text bytes, bool is_last, bagwise_buffer *out) {
    enum { UNITS = 1024, LONGEST_CHARACTER = 16 }; /* with its escape sequences */
    const char *next = bytes.data, *end = next + bytes.size;
    UErrorCode reading = U_BUFFER_OVERFLOW_ERROR, writing = U_ZERO_ERROR;
    while (reading == U_BUFFER_OVERFLOW_ERROR && U_SUCCESS(writing)) {
        UChar units[UNITS], *units_end = units;
        char piece[UNITS * LONGEST_CHARACTER], *piece_end = piece;
        reading = U_ZERO_ERROR;
        lib->ucnv_toUnicode(self->from, &units_end, units + UNITS, &next, end, NULL, (UBool)is_last,
                            &reading);
        lib->ucnv_fromUnicode(self->to, &piece_end, piece + sizeof piece, &(const UChar *){units},
                              units_end, NULL, (UBool)(is_last && U_SUCCESS(reading)), &writing);
        bw_put_text(out, span_between(piece, piece_end));
    }
    return U_SUCCESS(reading) && U_SUCCESS(writing);
}

bool charset_decode(bagwise_buffer *out, bagwise_text bytes, const char *charset,
                    bagwise_error *error) {
    SCOPED(recoder_close) recoder lenient = {0};
    if (!recoder_open(&lenient, charset, "UTF-8", false, error))
        return false;
    recode(&lenient, bytes, true, out);
    return true;
}
