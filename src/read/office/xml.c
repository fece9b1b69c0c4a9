#include "read/office/xml.h"

#include "read/module/formats.h"

static void refuse(xml_part *self, const char *why) {
    self->refusal = why;
    lib->xmlStopParser(self->parser);
}

static void on_doctype(void *self, const xmlChar *name, const xmlChar *public_id,
                       const xmlChar *system_id) {
    (void)name, (void)public_id, (void)system_id;
    refuse(self, "has a DTD, which no office program writes");
}

static void on_start(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes) {
    (void)uri, (void)defaulted_count;
    xml_part *self = data;
    xml_element element = {self,
                           (const char *)name,
                           (const char *)prefix,
                           ++self->depth,
                           (const xml_attribute *)attributes,
                           (const char **)namespaces,
                           (size_t)attribute_count,
                           (size_t)namespace_count};
    if (self->depth > XML_DEEPEST)
        refuse(self, "is nested deeper than the limit of 256");
    else if (self->handler.start && !self->skipped_depth)
        self->handler.start(self->state, &element);
}

static void on_end(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri) {
    (void)uri;
    xml_part *self = data;
    xml_element element = {self, (const char *)name, (const char *)prefix, self->depth--};
    if (self->handler.end && !self->skipped_depth)
        self->handler.end(self->state, &element);
    self->skipped_depth *= self->skipped_depth != element.depth;
}

static void on_text(void *data, const xmlChar *text, int size) {
    xml_part *self = data;
    if (self->handler.text && !self->skipped_depth)
        self->handler.text(self->state, (bagwise_text){(const char *)text, (size_t)size});
}

static void ignore_message(void *data, const char *message, ...) {
    (void)data, (void)message;
}

bool xml_open(xml_part *self, const zip *package, const char *member_name, xml_handler handler,
              void *state, bagwise_error *error) {
    /* Office's XML packs to about a tenth, and sheets of empty cells to a fiftieth. */
    enum { GREATEST_GROWTH = 100 };
    xmlSAXHandler events = {.initialized = XML_SAX2_MAGIC,
                            .internalSubset = on_doctype,
                            .startElementNs = on_start,
                            .endElementNs = on_end,
                            .characters = on_text,
                            .ignorableWhitespace = on_text};
    *self =
        (xml_part){handler, state, .limit = bw_max(RECORD_LIMIT, GREATEST_GROWTH * package->size)};
    if (!(self->source = zip_open_member(package, member_name, error)))
        return false;
    if (!(self->parser = lib->xmlCreatePushParserCtxt(&events, self, NULL, 0, NULL)))
        return fail_memory(error);
    /* With no DTD, NOENT has only the likes of &amp; to replace. */
    lib->xmlCtxtUseOptions(self->parser, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_NOERROR |
                                             XML_PARSE_NOWARNING);
    return true;
}

void xml_close(xml_part *self) {
    if (self->parser)
        lib->xmlFreeParserCtxt(self->parser);
    stream_close(self->source);
}

read_status xml_step(xml_part *self, bagwise_error *error) {
    xmlParserCtxt *parser = self->parser;
    bagwise_text chunk;
    if (!stream_next(self->source, &chunk, error))
        return READ_FAILED;
    if (!self->source->pulled)
        return READ_END;
    /* For this thread. Complaints of bad encodings come this way. */
    lib->xmlSetGenericErrorFunc(NULL, ignore_message);
    lib->xmlParseChunk(parser, chunk.data, (int)chunk.size, !chunk.size);
    if (out_of_memory || parser->errNo == XML_ERR_NO_MEMORY)
        return fail_memory(error);
    if (self->source->pulled > self->limit)
        self->refusal = "expands to over 256 MiB and over 100 times its size, which is the limit";
    if (self->refusal || !parser->wellFormed || parser->disableSAX)
        return fail(error, self->source->name, 0, "the XML inside it %s; open it and save it again",
                    self->refusal ? self->refusal : "is damaged");
    return chunk.size ? READ_MORE : READ_END;
}

bool xml_parse(const zip *package, const char *member_name, xml_handler handler, void *state,
               const bagwise_buffer *gathered, bagwise_error *error) {
    SCOPED(xml_close) xml_part part = {0};
    if (!xml_open(&part, package, member_name, handler, state, error))
        return false;
    read_status status;
    while ((status = xml_step(&part, error)) == READ_MORE)
        if (gathered && gathered->count > RECORD_LIMIT)
            return fail_too_large(error, package->name, 0);
    return status == READ_END;
}

bagwise_text xml_value(const xml_element *element, const char *name) {
    for (size_t i = 0; i < element->attribute_count; i++) {
        const xml_attribute *each = &element->attributes[i];
        if (strcmp(each->name, name) == 0)
            return span_between(each->value, each->value_end);
    }
    return bw_text_of("");
}

typedef struct relationship_loader {
    relationships *found;
    bagwise_text folder; /* of the part, with its slash */
    bagwise_buffer path;
} relationship_loader;

/* A target is like a link in a page: from the root, or else from the part's own folder. */
static bagwise_text resolve(relationship_loader *self, bagwise_text target) {
    bagwise_buffer *path = &self->path;
    path->count = 0;
    if (!span_starts(target, "/"))
        bw_put_text(path, self->folder);
    while (target.size) {
        bagwise_text step = span_take_until(&target, '/');
        if (span_is(step, "..") && path->count)
            path->count = span_through_last((bagwise_text){path->items, path->count - 1}, '/').size;
        else if (step.size && !span_is(step, "."))
            bw_format(path, "%.*s%s", (int)step.size, step.data, target.size ? "/" : "");
    }
    return bw_buffer_text(path);
}

static void on_relationship(void *state, const xml_element *element) {
    enum { MOST = 20000, LONGEST = 1024 }; /* a deck has one for each slide */
    relationship_loader *self = state;
    relationships *found = self->found;
    bagwise_text id = xml_value(element, "Id"), type = xml_value(element, "Type");
    bagwise_text target = xml_value(element, "Target");
    if (!xml_is(element, "Relationship") || span_is(xml_value(element, "TargetMode"), "External") ||
        found->all.count == MOST || id.size + type.size + target.size > LONGEST)
        return;
    relationship each = {
        store_keep(&found->strings, id).data,
        store_keep(&found->strings, span_after(type, span_through_last(type, '/').size)).data,
        store_keep(&found->strings, resolve(self, target)).data};
    PUSH(found->all, each);
}

static int compare_ids(const void *one, const void *other) {
    return strcmp(((const relationship *)one)->id, ((const relationship *)other)->id);
}

bool relationships_read(relationships *self, const zip *package, const char *part,
                        bagwise_error *error) {
    relationship_loader loader = {self, span_through_last(bw_text_of(part), '/'), {0}};
    const char *list = store_format(&self->strings, "%.*s_rels/%s.rels", (int)loader.folder.size,
                                    part, part + loader.folder.size);
    bool ok = xml_parse(package, list, (xml_handler){on_relationship}, &loader, NULL, error);
    bagwise_buffer_release(&loader.path);
    if (self->all.count)
        qsort(self->all.items, self->all.count, sizeof(relationship), compare_ids);
    return ok;
}

void relationships_release(relationships *self) {
    BW_RELEASE(self->all);
    store_release(&self->strings);
}

const char *related_by_type(const relationships *self, const char *type, const char *usual) {
    for (size_t i = 0; i < self->all.count; i++)
        if (strcmp(self->all.items[i].type, type) == 0)
            return self->all.items[i].member;
    return usual;
}

const char *related_by_id(const relationships *self, const xml_element *element,
                          const char *usual) {
    for (size_t i = 0; i < element->attribute_count && self->all.count; i++) {
        const xml_attribute *each = &element->attributes[i];
        char id[256] = "";
        size_t size = (size_t)(each->value_end - each->value);
        if (!each->prefix || strcmp(each->name, "id") != 0 || size >= sizeof id)
            continue;
        relationship key = {.id = memcpy(id, each->value, size)};
        const relationship *found =
            bsearch(&key, self->all.items, self->all.count, sizeof key, compare_ids);
        if (found)
            return found->member;
    }
    return usual;
}
