#include "read/office/xml.h"

#include "read/libraries.h"

enum { DEEPEST = 256, GREATEST_GROWTH = 100 };

struct xml_parser {
    stream *source;
    xmlParserCtxt *context;
    const xml_handler *handler;
    void *state;
    size_t depth;
    uint64_t limit; /* on the bytes of XML */
    const char *refusal;
};

static void refuse(xml_parser *self, const char *why) {
    self->refusal = why;
    libxml()->xmlStopParser(self->context);
}

static void on_doctype(void *data, const xmlChar *name, const xmlChar *public_id,
                       const xmlChar *system_id) {
    (void)name;
    (void)public_id;
    (void)system_id;
    refuse(data, "has a DTD, which no office program writes");
}

static void on_start(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes) {
    (void)prefix;
    (void)uri;
    (void)namespace_count;
    (void)namespaces;
    (void)defaulted_count;
    xml_parser *self = data;
    if (++self->depth > DEEPEST)
        refuse(self, "is nested deeper than the limit of 256");
    else
        self->handler->start(
            self->state, &(xml_element){(const char *)name, attributes, (size_t)attribute_count});
}

static void on_end(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri) {
    (void)prefix;
    (void)uri;
    xml_parser *self = data;
    self->depth--;
    if (self->handler->end)
        self->handler->end(self->state, (const char *)name);
}

static void on_text(void *data, const xmlChar *text, int size) {
    xml_parser *self = data;
    if (self->handler->text)
        self->handler->text(self->state, (read_text){(const char *)text, (size_t)size});
}

xml_parser *xml_open(const zip *package, const char *member_name, const xml_handler *handler,
                     void *state, read_error *error) {
    xmlSAXHandler events = {.initialized = XML_SAX2_MAGIC,
                            .internalSubset = on_doctype,
                            .startElementNs = on_start,
                            .endElementNs = on_end,
                            .characters = on_text,
                            .ignorableWhitespace = on_text};
    stream *source = zip_open_member(package, member_name, error);
    if (!source)
        return NULL;
    xml_parser *self = g_new(xml_parser, 1);
    *self = (xml_parser){.source = source,
                         .handler = handler,
                         .state = state,
                         .limit = MAX(RECORD_LIMIT, GREATEST_GROWTH * package->size)};
    self->context = libxml()->xmlCreatePushParserCtxt(&events, self, NULL, 0, NULL);
    libxml()->xmlCtxtUseOptions(self->context,
                                XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    return self;
}

void xml_close(xml_parser *self) {
    if (!self)
        return;
    libxml()->xmlFreeParserCtxt(self->context);
    stream_close(self->source);
    g_free(self);
}

read_status xml_step(xml_parser *self, read_error *error) {
    if (stream_ended(self->source))
        return READ_END;
    char chunk[16 << 10];
    ssize_t got = stream_read(self->source, chunk, sizeof chunk, error);
    if (got < 0)
        return READ_FAILED;
    libxml()->xmlParseChunk(self->context, chunk, (int)got, got == 0);
    if (!self->refusal && (!self->context->wellFormed || self->context->disableSAX))
        self->refusal = "is damaged";
    if (self->source->pulled > self->limit)
        self->refusal = "expands to over 256 MiB and over 100 times its size, which is the limit";
    if (!self->refusal)
        return READ_MORE;
    fail(error, self->source->name, 0, "the XML inside it %s; open it and save it again",
         self->refusal);
    return READ_FAILED;
}

bool xml_parse(const zip *package, const char *member_name, const xml_handler *handler, void *state,
               const GString *gathered, read_error *error) {
    xml_parser *parser = xml_open(package, member_name, handler, state, error);
    read_status status = parser ? READ_MORE : READ_FAILED;
    while (status == READ_MORE && (!gathered || gathered->len <= RECORD_LIMIT))
        status = xml_step(parser, error);
    xml_close(parser);
    return status == READ_MORE ? fail_too_large(error, package->name, 0) : status == READ_END;
}

bool xml_is(const xml_element *element, const char *name) {
    return strcmp(element->name, name) == 0;
}

read_text xml_attribute(const xml_element *element, const char *name) {
    enum { NAME, VALUE = 3, VALUE_END, FIELDS }; /* as libxml2 lays out each attribute */
    for (size_t i = 0; i < element->attribute_count; i++) {
        const char *const *fields = (const char *const *)element->attributes + i * FIELDS;
        if (strcmp(fields[NAME], name) == 0)
            return span_between(fields[VALUE], fields[VALUE_END]);
    }
    return span_of("");
}

char *xml_attribute_copy(const xml_element *element, const char *name) {
    GString *value = g_string_new(NULL);
    span_append(value, xml_attribute(element, name));
    g_string_replace(value, "&#38;", "&", 0); /* the one reference that libxml2 leaves */
    return g_string_free(value, FALSE);
}
