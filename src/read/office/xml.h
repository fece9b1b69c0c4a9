/* Streams the XML inside a zip file. A DTD is refused, so no entity is ever expanded or fetched. */
#ifndef READ_XML_H
#define READ_XML_H

#include "read/office/zip.h"

typedef struct xml_element {
    const char *name; /* without its namespace */
    const unsigned char **attributes;
    size_t attribute_count;
} xml_element;

/* `end` and `text` may be NULL. */
typedef struct xml_handler {
    void (*start)(void *state, const xml_element *element);
    void (*end)(void *state, const char *name);
    void (*text)(void *state, read_text text);
} xml_handler;

typedef struct xml_parser xml_parser;

/* A member that is not there has no elements. */
xml_parser *xml_open(const zip *package, const char *member_name, const xml_handler *handler,
                     void *state, read_error *error);
void xml_close(xml_parser *self);

/* Hands the next few kilobytes to the handler. */
read_status xml_step(xml_parser *self, read_error *error);

/* Parses a whole member, which may add up to RECORD_LIMIT bytes to `gathered`, if that is given. */
bool xml_parse(const zip *package, const char *member_name, const xml_handler *handler, void *state,
               const GString *gathered, read_error *error);

bool xml_is(const xml_element *element, const char *name);

/* Empty if the element lacks it. */
read_text xml_attribute(const xml_element *element, const char *name);

/* Likewise, as a string that the caller frees. */
char *xml_attribute_copy(const xml_element *element, const char *name);

#endif
