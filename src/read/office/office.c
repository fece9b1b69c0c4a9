#include "read/office/office.h"

#include "read/document/document.h"
#include "read/mail/mail.h"
#include "read/office/rewrite.h"

/* Telling the kind */

#define CALC "libreoffice-calc"
#define WRITER "libreoffice-writer"

static const conversion xls = {"xls", "xlsx", "MS Excel 97", CALC},
                        xlsb = {"xlsb", "xlsx", "Calc MS Excel 2007 Binary", CALC},
                        ods = {"ods", "xlsx", "calc8", CALC},
                        doc = {"doc", "docx", "MS Word 97", WRITER},
                        rtf = {"rtf", "docx", "Rich Text Format", WRITER},
                        ppt = {"ppt", "pptx", "MS PowerPoint 97", "libreoffice-impress"};

static bool is_kind(office_file *self, office_kind kind, const conversion *needed) {
    self->kind = kind;
    self->conversion = needed;
    return true;
}

static bool fail_foreign(const office_file *self, bagwise_error *error) {
    return fail(error, self->package.name, 0,
                "it is a kind of office file that is not read; save it as .xlsx, .docx or PDF");
}

/* Before 2007 an Office file was a small file system, whose entries are 128 bytes long and start
 * with a name in UTF-16. This gives the place of the first with that name, or SIZE_MAX. */
static size_t find_entry(bagwise_text file, const char *name) {
    enum { ENTRY = 128 };
    for (size_t at = 0, size = strlen(name) + 1; at + ENTRY <= file.size; at += ENTRY) {
        size_t same = 0;
        while (same < size && to_lower(file.data[at + 2 * same]) == name[same] &&
               !file.data[at + 2 * same + 1])
            same++;
        if (same == size)
            return at;
    }
    return SIZE_MAX;
}

static bool identify_old(office_file *self, bagwise_text file, bagwise_error *error) {
    static const struct {
        const char *entry;
        office_kind kind;
        const conversion *conversion;
    } kinds[] = {{"workbook", OFFICE_WORKBOOK, &xls},
                 {"book", OFFICE_WORKBOOK, &xls},
                 {"worddocument", OFFICE_WORD, &doc},
                 {"powerpoint document", OFFICE_SLIDES, &ppt}};
    const char *name = self->package.name;
    if (span_starts(file, "{\\rtf"))
        return is_kind(self, OFFICE_WORD, &rtf);
    if (find_entry(file, "encryptedpackage") != SIZE_MAX)
        return fail(error, name, 0, "it has a password; save it without one");
    if (find_entry(file, "__properties_version1.0") != SIZE_MAX)
        return fail(error, name, 0, "it is an Outlook message; save it as .eml");
    /* One kind may be embedded in another. Then the file's name decides, or else their order. */
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < BW_LENGTH(kinds); i++) {
        size_t at = find_entry(file, kinds[i].entry);
        if (at != SIZE_MAX && strcmp(sniff_extension(name).text, kinds[i].conversion->from) == 0)
            at = 0;
        if (at < first && is_kind(self, kinds[i].kind, kinds[i].conversion))
            first = at;
    }
    return first != SIZE_MAX || fail_foreign(self, error);
}

static void on_root(void *state, const xml_element *element) {
    if (element->depth == 1)
        bw_put(state, element->name);
}

/* The package names its main part, whose root element tells the kind. */
static bool identify_by_part(office_file *self, const char *part, bool *found,
                             bagwise_error *error) {
    self->main_part.count = 0;
    bw_put(&self->main_part, part);
    bw_buffer_string(&self->main_part);
    if (strcmp(sniff_extension(part).text, "bin") == 0)
        return (*found = is_kind(self, OFFICE_WORKBOOK, &xlsb));
    SCOPED_BUFFER root = {0};
    SCOPED(xml_close) xml_part xml = {0};
    bool opened = xml_open(&xml, &self->package, part, (xml_handler){on_root}, &root, error);
    read_status status = opened ? READ_MORE : READ_FAILED;
    while (status == READ_MORE && !root.count)
        status = xml_step(&xml, error);
    const char *name = bw_buffer_string(&root);
    *found = word_in(name, "workbook document presentation");
    is_kind(self,
            *name == 'w'   ? OFFICE_WORKBOOK
            : *name == 'd' ? OFFICE_WORD
                           : OFFICE_SLIDES,
            NULL);
    return status != READ_FAILED;
}

static bool identify_zip(office_file *self, bagwise_error *error) {
    static const char open_document[] = "application/vnd.oasis.opendocument.";
    SCOPED_STREAM *mimetype = zip_open_member(&self->package, "mimetype", error);
    bagwise_text head;
    if (!mimetype || !stream_peek(mimetype, 2 * sizeof open_document, STREAM_WAIT, &head, error))
        return false;
    if (span_starts(head, open_document)) {
        bool is_sheet = span_find(head, ".spreadsheet");
        return is_kind(self, is_sheet ? OFFICE_WORKBOOK : OFFICE_OPEN, is_sheet ? &ods : NULL);
    }
    SCOPED(relationships_release) relationships top = {0};
    if (!relationships_read(&top, &self->package, "", error))
        return false;
    const char *const parts[] = {related_by_type(&top, "officeDocument", "xl/workbook.xml"),
                                 "word/document.xml"};
    bool found = false;
    for (size_t i = 0; i < BW_LENGTH(parts) && !found; i++)
        if (!identify_by_part(self, parts[i], &found, error))
            return false;
    return found || fail_foreign(self, error);
}

static bool load_whole(const zip *package, bagwise_buffer *copy, bagwise_text *bytes,
                       bagwise_error *error) {
    *bytes = package->bytes;
    if (!package->path)
        return true;
    SCOPED_STREAM *source = stream_open(package->path, package->name, error);
    bool ok = source && stream_read_all(source, copy, error);
    *bytes = bw_buffer_text(copy);
    return ok;
}

bool office_identify(office_file *self, const zip *package, bagwise_error *error) {
    *self = (office_file){.package = *package};
    SCOPED_BUFFER copy = {0};
    bagwise_text bytes;
    return package->kind == KIND_ZIP
               ? identify_zip(self, error)
               : load_whole(package, &copy, &bytes, error) && identify_old(self, bytes, error);
}

void office_release(office_file *self) {
    bagwise_buffer_release(&self->main_part);
    bagwise_buffer_release(&self->converted);
}

#define OPEN_NAMES "urn:oasis:names:tc:opendocument:xmlns:"
#define NO_CALCULATING                                                                             \
    "<config:config-item-set xmlns:config='" OPEN_NAMES "config:1.0'"                              \
    " xmlns:ooo='http://openoffice.org/2004/office' config:name='ooo:configuration-settings'>"     \
    "<config:config-item config:name='AutoCalculate' config:type='boolean'>false"                  \
    "</config:config-item></config:config-item-set>"

/* LibreOffice works out TODAY, RAND and the like afresh, unless the file itself says not to. */
static bool freeze_formulas(const zip *package, bagwise_buffer *copy, bagwise_text *bytes,
                            bagwise_error *error) {
    part_writer writers[] = {
        {"settings.xml", .list = "settings", .entry = NO_CALCULATING,
         .if_absent = "<office:document-settings xmlns:office='" OPEN_NAMES "office:1.0'>"
                      "<office:settings>" NO_CALCULATING "</office:settings>"
                      "</office:document-settings>"},
        {"META-INF/manifest.xml", .list = "manifest",
         .entry = "<manifest:file-entry xmlns:manifest='" OPEN_NAMES "manifest:1.0'"
                  " manifest:full-path='settings.xml' manifest:media-type='text/xml'/>"}};
    bool copied = package_rewrite(package, writers, BW_LENGTH(writers), copy, error);
    *bytes = bw_buffer_text(copy);
    return copied;
}

bool office_convert(office_file *self, bagwise_error *error) {
    if (!self->conversion)
        return true;
    SCOPED_BUFFER copy = {0};
    bagwise_text bytes;
    const char *name = self->package.name;
    if (!(self->conversion == &ods ? freeze_formulas : load_whole)(&self->package, &copy, &bytes,
                                                                   error) ||
        !libreoffice_convert(self->conversion, bytes, name, &self->converted, error))
        return false;
    self->package = (zip){name, NULL, bw_buffer_text(&self->converted), self->converted.count};
    const conversion *done = self->conversion;
    return identify_zip(self, error) && is_kind(self, self->kind, done);
}

/* Gathering the text */

/* The formats mark up text alike; only their elements' names differ. */
typedef struct vocabulary {
    const char *holders; /* of text */
    const char *paragraphs;
    const char *spaces;  /* whatever stands between two words */
    const char *skipped; /* deleted text, comments, page numbers and how to say a word */
} vocabulary;

static const vocabulary office_names = {
    "t", "p", "tab ptab br cr drawing pict object sym footnoteReference endnoteReference",
    "del moveFrom pPr rt fld"};
static const vocabulary open_names = {
    "p h", "p h", "s tab line-break frame title desc",
    "tracked-changes annotation note-citation binary-data ruby-text notes page-number"};

typedef struct gatherer {
    const vocabulary *names;
    bagwise_buffer *out;
    size_t holders;                       /* how many are open */
    size_t texts;                         /* how many there have been */
    size_t texts_before[XML_DEEPEST + 1]; /* the open element of each depth */
    const relationships *related;         /* of the main part; else NULL */
    BW_ARRAY(const char *) included;      /* the slides or enclosures that it names, in order */
} gatherer;

/* At either end of an element. */
static void part_text(const gatherer *self, const char *name) {
    bagwise_buffer *out = self->out;
    if (word_in(name, self->names->paragraphs))
        span_end_paragraph(out);
    else if (word_in(name, self->names->spaces) && out->count &&
             !is_space(out->items[out->count - 1]))
        bw_put(out, " ");
}

/* Word turns :) :| and :( into these characters of the font Wingdings. */
static const char *face_of(const xml_element *symbol) {
    if (!span_is(xml_value(symbol, "font"), "Wingdings"))
        return "";
    bagwise_text code = xml_value(symbol, "char");
    return span_in(code, "f04a 004a 4a")   ? ":)"
           : span_in(code, "f04b 004b 4b") ? ":|"
           : span_in(code, "f04c 004c 4c") ? ":("
                                           : "";
}

/* Each part is read once, however often it is named. */
static void include(gatherer *self, const char *part) {
    for (size_t i = 0; part && i < self->included.count; i++)
        if (span_is_caseless(bw_text_of(self->included.items[i]), part))
            return;
    if (part)
        PUSH(self->included, part);
}

static void on_start(void *state, const xml_element *element) {
    gatherer *self = state;
    const char *name = element->name;
    /* A Fallback repeats its Choice for older programs. It counts where we made nothing of that,
     * as with an emoji. */
    self->texts_before[element->depth] = self->texts;
    bool repeats =
        xml_is(element, "Fallback") && self->texts > self->texts_before[element->depth - 1];
    if (repeats || word_in(name, self->names->skipped)) {
        xml_skip(element);
        return;
    }
    if (self->related && (xml_is(element, "sldId") || xml_is(element, "altChunk")))
        include(self, related_by_id(self->related, element, NULL));
    self->holders += word_in(name, self->names->holders);
    part_text(self, name);
    bw_put(self->out, xml_is(element, "noBreakHyphen") ? "-"
                      : xml_is(element, "sym")         ? face_of(element)
                                                       : "");
}

static void on_end(void *state, const xml_element *element) {
    gatherer *self = state;
    self->holders -= word_in(element->name, self->names->holders);
    part_text(self, element->name);
}

static void on_text(void *state, bagwise_text text) {
    gatherer *self = state;
    if (!self->holders)
        return;
    bw_put_text(self->out, text);
    self->texts++;
}

static const xml_handler handler = {on_start, on_end, on_text};

static bool gather(const zip *package, const char *part, const vocabulary *names,
                   bagwise_buffer *out, bagwise_error *error) {
    return xml_parse(package, part, handler, &(gatherer){.names = names, .out = out}, out, error);
}

/* Programs that export to Word often just enclose a page, or a page packed as a message. */
static bool gather_enclosure(const zip *package, const char *part, bagwise_buffer *out,
                             bagwise_error *error) {
    SCOPED_STREAM *source = zip_open_member(package, part, error);
    SCOPED_BUFFER raw = {0};
    if (!source || !stream_read_all(source, &raw, error))
        return false;
    bagwise_text bytes = bw_buffer_text(&raw);
    if (sniff_mail(bytes))
        return mail_text(bytes, NULL, out, error);
    if (sniff_kind(bytes) != KIND_TEXT)
        return fail(error, package->name, 0, "it encloses another file; open it and save it again");
    return html_decode(bytes, NULL, package->name, NULL, out, error);
}

bool office_text(office_file *self, bagwise_buffer *out, bagwise_error *error) {
    const zip *package = &self->package;
    if (!office_convert(self, error))
        return false;
    if (self->kind == OFFICE_OPEN)
        return gather(package, "content.xml", &open_names, out, error);
    SCOPED(relationships_release) relationships related = {0};
    gatherer parts = {.names = &office_names, .out = out, .related = &related};
    bool ok = relationships_read(&related, package, self->main_part.items, error) &&
              xml_parse(package, self->main_part.items, handler, &parts, out, error);
    for (size_t i = 0; ok && i < parts.included.count; i++)
        ok = self->kind == OFFICE_SLIDES
                 ? gather(package, parts.included.items[i], &office_names, out, error)
                 : gather_enclosure(package, parts.included.items[i], out, error) &&
                       (out->count <= RECORD_LIMIT || fail_too_large(error, package->name, 0));
    BW_RELEASE(parts.included);
    const char *footnotes = related_by_type(&related, "footnotes", "word/footnotes.xml");
    const char *endnotes = related_by_type(&related, "endnotes", "word/endnotes.xml");
    return ok && gather(package, footnotes, &office_names, out, error) &&
           gather(package, endnotes, &office_names, out, error);
}
