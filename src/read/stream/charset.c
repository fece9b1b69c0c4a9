/* ICU's detector proposes charsets. It ranks only those that it knows, and to it French from an old
 * Mac is Windows-1252, so a proposal is taken only if the bytes then spell words. */
#include "read/stream/charset.h"

#include "base/utf8.h"
#include "read/error.h"
#include "read/module/formats.h"

#include <utf8proc.h>

/* Below its least confidence, ICU also proposes each for text in charsets that it lacks, or for
 * Finnish and other Western languages that it has no model of. An ISO charset stands for the one of
 * Windows, unless there are bytes that only it has as letters. */
static const struct proposal {
    const char *names, *charset;
    int least_confidence;
    const char *iso_bytes, *iso_charset;
} proposals[] = {
    {"ISO-8859-2", "Windows-1250", 28, "\xA1\xA6\xAC\xB1\xB5\xB6\xB9\xBC\xBE", "ISO-8859-2"},
    {"windows-1250", "Windows-1250", 28, "", NULL},
    {"ISO-8859-9 windows-1254", "Windows-1254", 38, "", NULL},
    {"windows-1251", "Windows-1251", 20, "", NULL},
    {"KOI8-R", "KOI8-R", 28, "", NULL},
    {"ISO-8859-5", "ISO-8859-5", 28, "", NULL},
    {"ISO-8859-7", "Windows-1253", 35, "\xB6", "ISO-8859-7"},
    {"windows-1253", "Windows-1253", 35, "", NULL},
    {"ISO-8859-8-I windows-1255", "Windows-1255", 30, "", NULL},
    {"windows-1256", "Windows-1256", 20, "", NULL},
    {"ISO-8859-6", "ISO-8859-6", 55, "", NULL},
    {"Shift_JIS", "CP932", 70, "", NULL},
    {"EUC-JP", "EUC-JP", 70, "", NULL},
    {"GB18030", "GB18030", 70, "", NULL},
    {"Big5", "CP950", 70, "", NULL},
    {"EUC-KR", "CP949", 70, "", NULL},
};

static bool ends_passage(char byte) {
    return byte == ',' || byte == ';' || byte == '"' || byte == '\t' || byte == '\n' ||
           byte == '\r';
}

static bool is_utf8(bagwise_text passage) {
    for (size_t at = 0; at < passage.size;) {
        bw_character next = bw_character_at(passage, at);
        if (next.code < 0)
            return false;
        at += next.size;
    }
    return true;
}

/* Ids and dates would drown the letters, so ICU gets only the cells and lines that are not UTF-8.
 * Returns how many bytes that took. */
static size_t gather_passages(bagwise_text bytes, bagwise_buffer *passages) {
    enum { ENOUGH = 8000, CONTEXT = 200 }; /* ICU reads no more than the first */
    size_t at = 0;
    while (at < bytes.size && passages->count < ENOUGH && !passages->failed) {
        size_t start = at, last = 0;
        bool plain = true;
        for (; at < bytes.size && at - start < ENOUGH && !ends_passage(bytes.data[at]); at++) {
            if ((signed char)bytes.data[at] >= 0) {
                start += plain && at - start >= CONTEXT;
                if (!plain && at - last >= CONTEXT)
                    break;
            } else {
                plain = false;
                last = at;
            }
        }
        if (!plain && !is_utf8((bagwise_text){bytes.data + start, at - start})) {
            bw_put_bytes(passages, bytes.data + start, at - start);
            bw_put(passages, " ");
        }
        at += at < bytes.size && (signed char)bytes.data[at] >= 0;
    }
    return at;
}

typedef enum letter_kind { NO_LETTER, PLAIN, ACCENTED, FOREIGN, IDEOGRAPH, SYMBOL } letter_kind;

static letter_kind kind_of(int32_t code) {
    if (code < 0x80)
        return is_letter((char)code) ? PLAIN : NO_LETTER;
    utf8proc_category_t category = utf8proc_category(code);
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO && code >= 0xC0 &&
        category != UTF8PROC_CATEGORY_LM && code != 0x192)
        return code < 0x250 ? ACCENTED : code < 0x2E80 ? FOREIGN : IDEOGRAPH;
    /* Marks, spaces, dashes, apostrophes and the ellipsis do stand between letters. */
    bool joins = (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) ||
                 code == 0xA0 || code == 0xAD || code == 0xB4 || code == 0xB7 || code == 0x2013 ||
                 code == 0x2014 || code == 0x2018 || code == 0x2019 || code == 0x2026 ||
                 (code >= 0x3000 && code < 0xFFF0 && category != UTF8PROC_CATEGORY_CO);
    return joins ? NO_LETTER : SYMBOL;
}

typedef struct spelling {
    size_t words, odd_words; /* of those that are not ASCII */
    size_t nordic, southern; /* letters that no Western language has together */
} spelling;

/* A word is odd if it has a bad byte, a symbol among its letters, a capital after a small letter,
 * two alphabets, or four accents or symbols in a row. */
static spelling check_spelling(bagwise_text text) {
    spelling found = {0};
    letter_kind last = NO_LETTER, before = NO_LETTER;
    bool counts = false, odd = false, after_small = false;
    for (size_t at = 0, run = 0; at < text.size;) {
        bw_character next = bw_character_at(text, at);
        letter_kind kind = kind_of(next.code);
        utf8proc_category_t category = utf8proc_category(next.code);
        at += next.size;
        run = kind == ACCENTED || kind == SYMBOL ? run + 1 : 0;
        counts |= next.code >= 0x80;
        odd |= next.code == 0xFFFD || (next.code >= 0x80 && next.code < 0xA0) || run >= 4 ||
               (after_small && kind != PLAIN && category == UTF8PROC_CATEGORY_LU) ||
               (last == SYMBOL && kind != NO_LETTER && kind < IDEOGRAPH && before != NO_LETTER) ||
               (kind == FOREIGN && last == PLAIN) || (kind == PLAIN && last == FOREIGN);
        found.nordic += next.code == 0xF0 || next.code == 0xFE;
        found.southern += next.code > 0xDF && next.code <= 0xFF &&
                          strchr("\xE0\xE2\xE7\xE8\xEB\xEE\xFB", next.code);
        after_small = category == UTF8PROC_CATEGORY_LL;
        before = last;
        last = kind;
        if (next.code == ' ') {
            found.words += counts;
            found.odd_words += odd;
            counts = odd = false;
        }
    }
    return found;
}

/* Real texts have the odd "m²h" or "iPhone", but not in one word of eight. Baltic and Turkish read
 * as Icelandic letters among French ones. */
static bool spells_words(spelling found, bool western) {
    return 8 * found.odd_words <= found.words &&
           !(western && 8 * bw_min(found.nordic, found.southern) > found.words);
}

static const char *charset_of(const charset_guess *guess, bagwise_text passages) {
    for (const struct proposal *each = proposals; each < proposals + BW_LENGTH(proposals); each++) {
        if (!word_in(guess->name, each->names) || guess->confidence < each->least_confidence)
            continue;
        for (const char *byte = each->iso_bytes; *byte; byte++)
            if (memchr(passages.data, *byte, passages.size))
                return each->iso_charset;
        return each->charset;
    }
    return NULL;
}

bool charset_detect(bagwise_text bytes, charset_decoder *decode, const char *file,
                    const char **charset, bagwise_error *error) {
    enum { GUESSES = 4, WELL_KNOWN = 40, BYTES_PER_SLIP = 300 };
    SCOPED_BUFFER passages = {0};
    SCOPED_BUFFER text = {0};
    charset_guess guesses[GUESSES];
    size_t seen = gather_passages(bytes, &passages);
    const formats_module *module = formats_load(error);
    *charset = WESTERN_CHARSET;
    if (!module)
        return false;
    if (passages.failed || !module->guess_charsets(bw_buffer_text(&passages), guesses, GUESSES))
        return fail_memory(error);
    decode(&text, bw_buffer_text(&passages), WESTERN_CHARSET);
    spelling western = check_spelling(bw_buffer_text(&text));
    bool is_western = spells_words(western, true);
    for (const charset_guess *guess = guesses; guess < guesses + GUESSES; guess++) {
        /* English that was garbled before it was saved has a slip in under one word of fifty. */
        if (word_in(guess->name, "ISO-8859-1 windows-1252") &&
            (is_western ||
             (guess->confidence >= WELL_KNOWN && western.odd_words * BYTES_PER_SLIP <= seen)))
            return !text.failed || fail_memory(error);
        const char *proposed = charset_of(guess, bw_buffer_text(&passages));
        text.count = 0;
        /* A word or two may look like anything, and most files are Western. */
        if (proposed && (!is_western || western.words > 2) &&
            decode(&text, bw_buffer_text(&passages), proposed) &&
            spells_words(check_spelling(bw_buffer_text(&text)), false)) {
            *charset = proposed;
            return !text.failed || fail_memory(error);
        }
    }
    if (text.failed)
        return fail_memory(error);
    return is_western ||
           fail(
               error, file, 0,
               "it is not UTF-8, and its encoding is not clear; name that with `encoding`, such as "
               "cp1252, macintosh, cp850, cp874 or gbk, or save it as UTF-8");
}
