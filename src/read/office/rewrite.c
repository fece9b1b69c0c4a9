#include "read/office/rewrite.h"

void xml_put_escaped(bagwise_buffer *out, bagwise_text text, bool in_attribute) {
    const char *plain = text.data;
    for (const char *at = plain; at < span_end(text); at++) {
        const char *entity = *at == '<'   ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '&' ? "&amp;"
                                          : NULL;
        if (!entity && *at != '\r' && !(in_attribute && (*at == '"' || *at == '\n' || *at == '\t')))
            continue;
        bw_put_text(out, span_between(plain, at));
        if (entity)
            bw_put(out, entity);
        else
            bw_format(out, "&#%d;", *at);
        plain = at + 1;
    }
    bw_put_text(out, span_between(plain, span_end(text)));
}

static void put_name(bagwise_buffer *out, const char *before, const char *prefix,
                     const char *name) {
    bw_put(out, before);
    if (prefix) {
        bw_put(out, prefix);
        bw_put(out, ":");
    }
    bw_put(out, name);
}

/* Where to append, once any start tag is whole. */
static bagwise_buffer *next_markup(part_writer *self) {
    bw_put(&self->xml, self->in_tag ? ">" : "");
    self->in_tag = false;
    return &self->xml;
}

void part_put(part_writer *self, const xml_element *beside, const char *markup) {
    bagwise_buffer *out = next_markup(self);
    for (const char *tag; beside->prefix && (tag = strchr(markup, '<')); markup = tag) {
        tag += 1 + (tag[1] == '/');
        bw_put_text(out, span_between(markup, tag));
        if (tag[strcspn(tag, ": />")] != ':')
            put_name(out, "", beside->prefix, "");
    }
    bw_put(out, markup);
}

static void put_attribute(bagwise_buffer *out, const char *prefix, const char *name,
                          bagwise_text value) {
    put_name(out, " ", prefix, name);
    bw_put(out, "=\"");
    xml_put_escaped(out, value, true);
    bw_put(out, "\"");
}

void part_change_start(part_writer *self, const xml_element *element, const char *name,
                       const char *value) {
    put_name(next_markup(self), "<", element->prefix, element->name);
    for (size_t i = 0; i < element->namespace_count; i++) {
        const char *prefix = element->namespaces[2 * i], *address = element->namespaces[2 * i + 1];
        put_attribute(&self->xml, prefix ? "xmlns" : NULL, prefix ? prefix : "xmlns",
                      bw_text_of(address ? address : ""));
    }
    for (size_t i = 0; i < element->attribute_count; i++) {
        const xml_attribute *each = &element->attributes[i];
        if (!option_is(name, each->name))
            put_attribute(&self->xml, each->prefix, each->name,
                          span_between(each->value, each->value_end));
        else if (*value)
            put_attribute(&self->xml, each->prefix, each->name, bw_text_of(value));
    }
    self->in_tag = true;
}

void part_copy_start(void *writer, const xml_element *element) {
    part_change_start(writer, element, NULL, "");
}

void part_copy_end(void *writer, const xml_element *element) {
    part_writer *self = writer;
    if (self->entry && xml_is(element, self->list))
        part_put(self, element, self->entry);
    if (!self->in_tag)
        put_name(&self->xml, "</", element->prefix, element->name);
    bw_put(&self->xml, self->in_tag ? "/>" : ">");
    self->in_tag = false;
}

static void copy_text(void *writer, bagwise_text text) {
    xml_put_escaped(next_markup(writer), text, false);
}

/* These give false with no `error` if the packer fails. */

static bool rewrite_member(const zip *package, part_writer *writer, packer *copy,
                           bagwise_error *error) {
    xml_handler own = writer->handler;
    xml_handler handler = {own.start ? own.start : part_copy_start,
                           own.end ? own.end : part_copy_end, copy_text};
    SCOPED(xml_close) xml_part xml = {0};
    bool ok = xml_open(&xml, package, writer->member, handler, writer, error);
    bw_put(&writer->xml, "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\r\n");
    for (read_status status = READ_MORE; ok && status == READ_MORE; writer->xml.count = 0)
        ok = (status = xml_step(&xml, error)) != READ_FAILED &&
             pack_write(copy, bw_buffer_text(&writer->xml));
    bagwise_buffer_release(&writer->xml);
    writer->member = NULL;
    return ok;
}

static bool copy_member(const zip *package, stream *members, packer *copy, bagwise_error *error) {
    for (bagwise_text chunk; stream_next(members, &chunk, error) &&
                             check_growth(package->size, members->pulled, members->name, error) &&
                             pack_write(copy, chunk);)
        if (!chunk.size)
            return true;
    return false;
}

static bool copy_members(const zip *package, part_writer *writers, const part_writer *end,
                         packer *copy, bagwise_error *error) {
    SCOPED_STREAM *members = zip_open(package, error);
    for (packed_entry entry; unpack_next(members, &entry);) {
        part_writer *own = writers;
        while (own < end && !(own->member && span_is_caseless(bw_text_of(entry.name), own->member)))
            own++;
        if (entry.is_file && !(pack_next(copy, entry.name) &&
                               (own < end ? rewrite_member(package, own, copy, error)
                                          : copy_member(package, members, copy, error))))
            return false;
    }
    for (const part_writer *each = writers; each < end; each++)
        if (each->member && each->if_absent &&
            !(pack_next(copy, each->member) && pack_write(copy, bw_text_of(each->if_absent))))
            return false;
    return stream_check(members, error);
}

bool package_rewrite(const zip *package, part_writer *writers, size_t count, bagwise_buffer *out,
                     bagwise_error *error) {
    packer *copy = pack_open(0, out, error);
    if (!copy)
        return false;
    error->status = BAGWISE_OK;
    bool copied = copy_members(package, writers, writers + count, copy, error);
    return (pack_close(copy) && copied) ||
           (!error->status &&
            fail(error, package->name, 0, "it is too large to write back; write CSV instead"));
}
