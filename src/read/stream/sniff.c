#include "read/stream/sniff.h"

static const struct signature {
    const char *start;
    file_kind kind;
    const char *refusal;
} signatures[] = {
    {"PK\3\4", KIND_ZIP, NULL},
    {"PK\5\6", KIND_ZIP, NULL},
    {"%PDF-", KIND_PDF, NULL},
    {"\x89PNG\r\n\x1A\n", KIND_IMAGE, NULL},
    {"\xFF\xD8\xFF", KIND_IMAGE, NULL},
    {"GIF87a", KIND_IMAGE, NULL},
    {"GIF89a", KIND_IMAGE, NULL},
    {"\xD0\xCF\x11\xE0", KIND_FOREIGN,
     "it is an old or password-protected Office file; save it as .xlsx, .docx or .eml"},
    {"{\\rtf", KIND_FOREIGN, "it is an RTF file; save it as .docx or plain text"},
    {"%!PS", KIND_FOREIGN, "it is PostScript; convert it to PDF"},
    {"PAR1\x15", KIND_FOREIGN, "it is a Parquet file; save it as CSV or JSON Lines"},
    {"7z\xBC\xAF", KIND_FOREIGN, "it is a 7z archive; unpack it, or use zip or tar"},
    {"Rar!\x1A", KIND_FOREIGN, "it is a RAR archive; unpack it, or use zip or tar"},
};

static const struct signature *signature_of(read_text head) {
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (span_starts(head, signatures[i].start))
            return &signatures[i];
    return NULL;
}

static bool has_at(read_text head, size_t at, const char *bytes, size_t size) {
    return head.size >= at + size && memcmp(head.data + at, bytes, size) == 0;
}

file_kind sniff_kind(read_text head) {
    if (has_at(head, 257, "ustar\0", 6) || has_at(head, 257, "ustar  \0", 8))
        return KIND_TAR;
    const struct signature *signature = signature_of(head);
    if (signature)
        return signature->kind;
    bool tiff = has_at(head, 0, "II*\0", 4) || has_at(head, 0, "MM\0*", 4);
    bool bitmap = has_at(head, 0, "BM", 2) && has_at(head, 6, "\0\0\0\0", 4);
    bool webp = has_at(head, 0, "RIFF", 4) && has_at(head, 8, "WEBP", 4);
    bool netpbm =
        (has_at(head, 0, "P4\n", 3) || has_at(head, 0, "P5\n", 3) || has_at(head, 0, "P6\n", 3)) &&
        head.size > 3 && (g_ascii_isdigit(head.data[3]) || head.data[3] == '#');
    return tiff || bitmap || webp || netpbm ? KIND_IMAGE : KIND_TEXT;
}

const char *sniff_refusal(read_text head) {
    const struct signature *signature = signature_of(head);
    if (signature && signature->refusal)
        return signature->refusal;
    return "it is not text or any known kind of file; if it is UTF-16, give --encoding utf-16le";
}

bool sniff_html(read_text head, const char *extension) {
    head = span_trim(head);
    if (span_starts(head, "<?xml") || span_starts(head, "<!--"))
        if (memmem(head.data, MIN(head.size, 1024), "<html", 5))
            return true;
    return word_in(extension, "html htm xhtml") || span_starts_caseless(head, "<!doctype html") ||
           span_starts_caseless(head, "<html");
}

bool sniff_header_field(read_text line) {
    size_t size = 0;
    while (size < line.size && g_ascii_isgraph(line.data[size]) && line.data[size] != ':')
        size++;
    return size && size < line.size && line.data[size] == ':';
}

/* A mail's header is all fields, and has two of the usual ones. */
bool sniff_mail(read_text head) {
    static const char *const usual[] = {
        "from:",     "to:",          "subject:",      "date:",         "message-id:",
        "received:", "return-path:", "mime-version:", "delivered-to:", "content-type:"};
    unsigned seen = 0;
    if (span_starts(head, "From "))
        span_take_line(&head, false);
    for (bool first = true; head.size; first = false) {
        read_text line = span_take_line(&head, false);
        if (!line.size || (!sniff_header_field(line) && (first || !g_ascii_isspace(*line.data))))
            break;
        for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
            seen |= (unsigned)span_starts_caseless(line, usual[i]) << i;
    }
    return (seen & (seen - 1)) != 0;
}

/* A body line that starts with "From " is told from a separator by its lack of a time or of a
 * header after it. */
bool sniff_mbox(read_text head) {
    if (!span_starts(head, "From "))
        return false;
    read_text line = span_take_line(&head, false);
    bool timed = span_trim(line).size == strlen("From -");
    for (size_t i = 1; i + 2 < line.size && !timed; i++)
        timed = line.data[i] == ':' && g_ascii_isdigit(line.data[i - 1]) &&
                g_ascii_isdigit(line.data[i + 1]) && g_ascii_isdigit(line.data[i + 2]);
    return timed && sniff_header_field(span_take_line(&head, false));
}

bool sniff_json(read_text head) {
    head = span_trim(head);
    if (span_starts(head, "["))
        head = span_trim(span_between(head.data + 1, span_end(head)));
    return span_starts(head, "{") &&
           span_starts(span_trim(span_between(head.data + 1, span_end(head))), "\"");
}

bool sniff_fasttext(read_text head) {
    head = span_trim(head);
    read_text line = span_take_line(&head, true);
    const char *label = memmem(line.data, line.size, FASTTEXT_LABEL, strlen(FASTTEXT_LABEL));
    return label && (label == line.data || g_ascii_isspace(label[-1]));
}

char *sniff_extension(const char *name) {
    const char *slash = strrchr(name, '/');
    g_autofree char *base = g_ascii_strdown(slash ? slash + 1 : name, -1);
    char *dot = strrchr(base, '.');
    if (dot && word_in(dot + 1, "gz zst xz bz2")) {
        *dot = '\0';
        dot = strrchr(base, '.');
    }
    return g_strdup(dot ? dot + 1 : "");
}
