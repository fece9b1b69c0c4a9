/* ICU names the likeliest of the charsets that it knows, however unlikely: to it, Lithuanian, or
 * French from an old Mac, is Windows-1252. So its guess stands only if no other charset spells the
 * words much better. */
#include "base/utf8.h"
#include "read/module/formats.h"
#include "read/stream/charset.h"

#include <pthread.h>
#include <stdio.h>
#include <utf8proc.h>

static const char *const rivals[] = {
    WESTERN,  "cp1250", "cp1251",     "cp1253",    "cp1254",   "cp1255",         "cp1256",
    "cp1257", "cp1258", "iso-8859-2", "koi8-u",    "cp874",    "cp850",          "cp852",
    "cp857",  "cp866",  "cp737",      "macintosh", "x-mac-ce", "x-mac-cyrillic", "x-mac-greek"};

/* Those that the rivals write, and for each small letter a bit for each of them that has it. */
static const char *const locales[] = {"af", "ar", "be", "bg", "ca", "cs", "da", "de", "el",
                                      "es", "et", "fa", "fi", "fr", "he", "hr", "hu", "is",
                                      "it", "lt", "lv", "mk", "nl", "pl", "pt", "ro", "ru",
                                      "sk", "sl", "sr", "sv", "th", "tr", "uk", "vi"};
static uint64_t languages_with[0x2000];

static void load_alphabets(void) {
    for (size_t i = 0; i < BW_LENGTH(locales); i++) {
        UErrorCode status = U_ZERO_ERROR;
        ULocaleData *locale = lib->ulocdata_open(locales[i], &status);
        USet *alphabet =
            lib->ulocdata_getExemplarSet(locale, NULL, 0, ULOCDATA_ES_STANDARD, &status);
        size_t letter;
        for (int32_t at = 0; alphabet && (letter = (size_t)lib->uset_charAt(alphabet, at)) <
                                             BW_LENGTH(languages_with);
             at++)
            languages_with[letter] |= (uint64_t)1 << i;
        lib->uset_close(alphabet);
        lib->ulocdata_close(locale);
    }
    /* The old charsets give Romanian cedillas for its commas. */
    languages_with[u'ş'] |= languages_with[u'ș'];
    languages_with[u'ţ'] |= languages_with[u'ț'];
}

/* What a byte becomes if a charset lacks it, or draws boxes with it. */
static bool is_never_text(int32_t code, utf8proc_category_t kind) {
    return kind == UTF8PROC_CATEGORY_CC || kind == UTF8PROC_CATEGORY_CO || code == 0xFFFD ||
           (code >= u'─' && code <= u'▓');
}

/* Spaces, dashes, apostrophes and the like; and all that is Chinese, Japanese or Korean. */
static bool may_stand_between_letters(int32_t code, utf8proc_category_t kind) {
    return code < 0x80 || code >= 0x2E80 || kind == UTF8PROC_CATEGORY_ZS ||
           kind == UTF8PROC_CATEGORY_PD || kind == UTF8PROC_CATEGORY_PF ||
           kind == UTF8PROC_CATEGORY_CF || code == u'…' || code == u'‘' || code == u'´' ||
           code == u'·';
}

/* Counts what is never text and, within words, each symbol, each capital after a small letter, and
 * each letter that no language has together with those before it. */
static size_t count_misspellings(bagwise_text text) {
    size_t count = 0;
    uint64_t languages = 0; /* that have all of the word so far; none between words */
    bool after_symbol = false;
    for (int32_t code, last = ' '; text.size; last = code) {
        bw_character next = bw_character_at(text, 0);
        text = span_after(text, next.size);
        utf8proc_category_t kind = utf8proc_category(code = next.code);
        size_t small = (size_t)utf8proc_tolower(code);
        uint64_t own = is_letter((char)bw_min(small, 0x7F)) ? languages_with['a']
                       : small < BW_LENGTH(languages_with)  ? languages_with[small]
                                                            : 0;
        if (own) {
            bool rises = kind == UTF8PROC_CATEGORY_LU &&
                         utf8proc_category(last) == UTF8PROC_CATEGORY_LL && (code | last) >= 0x80;
            count += languages && (after_symbol || rises || !(languages & own));
            languages = languages & own ? languages & own : own;
            after_symbol = false;
        } else if (is_never_text(code, kind)) {
            count++;
        } else if (may_stand_between_letters(code, kind)) {
            languages = 0;
        } else {
            after_symbol |= kind != UTF8PROC_CATEGORY_MN && kind != UTF8PROC_CATEGORY_LM;
        }
    }
    return count;
}

/* Counts the distinct letters that the text's likeliest language lacks. */
static size_t count_foreign_letters(bagwise_text text) {
    bool seen[BW_LENGTH(languages_with)] = {false};
    size_t lacked[BW_LENGTH(locales)] = {0}, fewest = SIZE_MAX;
    for (bw_character next; text.size; text = span_after(text, next.size)) {
        size_t small = (size_t)utf8proc_tolower((next = bw_character_at(text, 0)).code);
        if (small < 0x80 || small >= BW_LENGTH(seen) || seen[small] || !languages_with[small])
            continue;
        seen[small] = true;
        for (size_t i = 0; i < BW_LENGTH(locales); i++)
            lacked[i] += ~languages_with[small] >> i & 1;
    }
    for (size_t i = 0; i < BW_LENGTH(locales); i++)
        fewest = bw_min(fewest, lacked[i]);
    return fewest;
}

static bool ends_cell(char byte) {
    return byte == ',' || byte == ';' || byte == '"' || byte == '\t' || byte == '\n' ||
           byte == '\r';
}

/* ICU reads 8,000 bytes. Ids, dates and columns in English would fill them, so it gets only the
 * cells that are not ASCII, from a little before their first such byte. */
static void gather_cells(bagwise_text bytes, bagwise_buffer *cells) {
    enum { ENOUGH = 8000, CONTEXT = 200 };
    for (size_t first; (first = bw_ascii_prefix(bytes)) < bytes.size && cells->count < ENOUGH;) {
        size_t start = first, end = first;
        while (start && first - start < CONTEXT && !ends_cell(bytes.data[start - 1]))
            start--;
        while (end < bytes.size && !ends_cell(bytes.data[end]))
            end++;
        bw_put_text(cells,
                    span_trim((bagwise_text){bytes.data + start, bw_min(end - start, ENOUGH)}));
        bw_put(cells, " ");
        bytes = span_after(bytes, end);
    }
}

/* Sets the sample, from the first word that is not ASCII, and gives its faults. A foreign letter
 * may well be in a name, so it counts for half of a misspelling. */
static size_t try_reading(bagwise_text cells, guess *reading) {
    SCOPED_BUFFER all = {0};
    bagwise_error ignored;
    if (!charset_decode(&all, cells, reading->charset, &ignored))
        return 2 * cells.size;
    bagwise_text text = bw_buffer_text(&all);
    size_t start = bw_ascii_prefix(text);
    while (start && is_letter(text.data[start - 1]))
        start--;
    bagwise_text words = bw_text_cut(span_after(text, start), sizeof reading->sample - 1);
    const char *space = span_find_last(words, ' ');
    snprintf(reading->sample, sizeof reading->sample, "%.*s",
             (int)(space ? (size_t)(space - words.data) : words.size), words.data);
    return 2 * count_misspellings(text) + count_foreign_letters(text);
}

/* ICU was chosen over uchardet, which knows more charsets but misreads one Western table in six. */
static const char *likeliest_charset(bagwise_text cells) {
    UErrorCode status = U_ZERO_ERROR;
    UCharsetDetector *detector = lib->ucsdet_open(&status);
    lib->ucsdet_setText(detector, cells.data, (int32_t)cells.size, &status);
    int32_t count = 0;
    const UCharsetMatch **matches = lib->ucsdet_detectAll(detector, &count, &status);
    const char *best = NULL;
    for (int32_t i = 0; U_SUCCESS(status) && !best && i < count; i++) {
        const char *name = lib->ucsdet_getName(matches[i], &status);
        best = strncmp(name, "UTF", 3) != 0 && strncmp(name, "IBM", 3) != 0 ? name : NULL;
    }
    lib->ucsdet_close(detector);
    out_of_memory |= status == U_MEMORY_ALLOCATION_ERROR;
    return best ? best : WESTERN;
}

/* ICU hardly tells some charsets from their kin on Windows. There the euro is a byte that GB18030
 * lacks, the accented capital alpha has moved, and so have some Slavic and Arabic letters. */
static const char *or_kin(const char *charset, bagwise_text bytes, bagwise_text cells) {
    SCOPED(recoder_close) recoder gbk = {0};
    SCOPED_BUFFER text = {0};
    if (option_is(charset, "GB18030") &&
        recoder_open(&gbk, "GBK", "UTF-8", true, &(bagwise_error){0}) &&
        recode(&gbk, bytes, true, &text))
        return "GBK";
    if (option_is(charset, "ISO-8859-7") && !span_count(bytes, '\xB6'))
        return "Windows-1253";
    guess kin = {option_is(charset, "ISO-8859-2")   ? "Windows-1250"
                 : option_is(charset, "ISO-8859-6") ? "Windows-1256"
                                                    : NULL};
    return kin.charset && try_reading(cells, &kin) < try_reading(cells, &(guess){charset})
               ? kin.charset
               : charset_of_label(charset);
}

bool charset_guess(bagwise_text bytes, const char *name, guess *found, bagwise_error *error) {
    /* Text that was garbled before it was saved is misspelt in any charset, and a little less in
     * some by chance. One foreign letter is no ground for doubt. */
    enum { MUCH_BETTER = 3 };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!formats_load(error))
        return false;
    pthread_once(&once, load_alphabets);
    SCOPED_BUFFER gathered = {0};
    gather_cells(bytes, &gathered);
    bagwise_text cells = bw_buffer_text(&gathered);
    guess best = *found = (guess){or_kin(likeliest_charset(cells), bytes, cells)};
    size_t own = try_reading(cells, found), fewest = own;
    for (size_t i = 0; i < BW_LENGTH(rivals) && own > 1 && fewest && name; i++) {
        guess rival = {rivals[i]};
        size_t faults = try_reading(cells, &rival);
        best = faults < fewest ? rival : best;
        fewest = bw_min(fewest, faults);
    }
    return own <= MUCH_BETTER * fewest + 1 ||
           fail(
               error, name, 0,
               "it is not UTF-8, and its encoding is not clear, though as %s it would read \"%s\"; "
               "name the right one with `encoding`, or save it as UTF-8",
               best.charset, best.sample);
}
