/* The XML parts of an office file, and the relationships by which they find one another. */
#ifndef READ_OFFICE_XML_H
#define READ_OFFICE_XML_H

#include "read/office/zip.h"

enum { XML_DEEPEST = 256 };

/* As libxml2 lays it out. */
typedef struct xml_attribute {
    const char *name, *prefix, *address, *value, *value_end;
} xml_attribute;

typedef struct xml_element {
    struct xml_part *part;
    const char *name, *prefix; /* `prefix` may be NULL */
    size_t depth;              /* 1 for the root */
    const xml_attribute *attributes;
    const char **namespaces; /* that it declares: a prefix and an address for each */
    size_t attribute_count, namespace_count;
} xml_element;

/* Any may be NULL. At its end, an element has no attributes. */
typedef struct xml_handler {
    void (*start)(void *state, const xml_element *element);
    void (*end)(void *state, const xml_element *element);
    void (*text)(void *state, bagwise_text text);
} xml_handler;

typedef struct xml_part {
    xml_handler handler;
    void *state, *parser;
    stream *source;
    uint64_t limit;              /* on the bytes of XML */
    size_t depth, skipped_depth; /* the latter is 0 unless an element is being skipped */
    const char *refusal;
} xml_part;

/* A DTD is refused, so no entity is ever expanded or fetched. A member that is not there has no
 * elements. The caller closes `self`, even after a failure. */
bool xml_open(xml_part *self, const zip *package, const char *member_name, xml_handler handler,
              void *state, bagwise_error *error);
void xml_close(xml_part *self);

/* Hands the next few kilobytes to the handler. */
read_status xml_step(xml_part *self, bagwise_error *error);

/* Parses a whole member, which may add up to RECORD_LIMIT bytes to `gathered`, if that is given. */
bool xml_parse(const zip *package, const char *member_name, xml_handler handler, void *state,
               const bagwise_buffer *gathered, bagwise_error *error);

static inline bool xml_is(const xml_element *element, const char *name) {
    return *element->name == *name && strcmp(element->name, name) == 0;
}

/* Call it as an element starts, to be shown nothing more of it, not even its end. */
static inline void xml_skip(const xml_element *element) {
    element->part->skipped_depth = element->depth;
}

/* Empty if the element lacks the attribute. */
bagwise_text xml_value(const xml_element *element, const char *name);

typedef struct relationship {
    const char *id;
    const char *type; /* the last word of its address, such as "styles" */
    const char *member;
} relationship;

typedef struct relationships {
    BW_ARRAY(relationship) all; /* by id */
    text_store strings;
} relationships;

/* Those of `part` to others in the package; "" stands for the package itself. */
bool relationships_read(relationships *self, const zip *package, const char *part,
                        bagwise_error *error);
void relationships_release(relationships *self);

/* Each gives a member's name, or else `usual`: the first of a type, or the one that an element's
 * r:id names. */
const char *related_by_type(const relationships *self, const char *type, const char *usual);
const char *related_by_id(const relationships *self, const xml_element *element, const char *usual);

#endif
