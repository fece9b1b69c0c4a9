#include "read/office/office.h"

#include "read/office/xml.h"

/* Both formats mark up text alike; only their elements' names differ. */
typedef struct vocabulary {
    const char *holders; /* of text */
    const char *paragraphs, *spaces, *hyphens;
    const char *skipped; /* deleted text, comments, and second copies for older programs */
} vocabulary;

typedef struct gatherer {
    const vocabulary *names;
    GString *out;
    size_t holders, skipped; /* how many of each are open */
} gatherer;

static void on_start(void *state, const xml_element *element) {
    gatherer *self = state;
    self->holders += word_in(element->name, self->names->holders);
    self->skipped += word_in(element->name, self->names->skipped);
    if (self->skipped)
        return;
    if (word_in(element->name, self->names->spaces))
        g_string_append_c(self->out, ' ');
    else if (word_in(element->name, self->names->hyphens))
        g_string_append_c(self->out, '-');
    else if (word_in(element->name, self->names->paragraphs))
        span_end_paragraph(self->out);
}

static void on_end(void *state, const char *name) {
    gatherer *self = state;
    if (!self->skipped && word_in(name, self->names->paragraphs))
        span_end_paragraph(self->out);
    self->holders -= word_in(name, self->names->holders);
    self->skipped -= word_in(name, self->names->skipped);
}

static void on_text(void *state, read_text text) {
    gatherer *self = state;
    if (self->holders && !self->skipped)
        span_append(self->out, text);
}

static bool gather(const zip *package, const char *part, const vocabulary *names, GString *out,
                   read_error *error) {
    static const xml_handler handler = {on_start, on_end, on_text};
    return xml_parse(package, part, &handler, &(gatherer){.names = names, .out = out}, out, error);
}

bool docx_text(const zip *package, GString *out, read_error *error) {
    static const vocabulary names = {"t", "p", "tab br cr", "noBreakHyphen",
                                     "del moveFrom Fallback pPr rt"};
    static const char *const parts[] = {"word/document.xml", "word/document2.xml",
                                        "word/footnotes.xml", "word/endnotes.xml"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!gather(package, parts[i], &names, out, error))
            return false;
    return true;
}

bool odt_text(const zip *package, GString *out, read_error *error) {
    static const vocabulary names = {"p h", "p h", "s tab line-break", "",
                                     "tracked-changes annotation note-citation binary-data"};
    return gather(package, "content.xml", &names, out, error);
}
