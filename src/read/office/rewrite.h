/* Copying an office file, with changes to some of its XML parts. */
#ifndef READ_OFFICE_REWRITE_H
#define READ_OFFICE_REWRITE_H

#include "read/office/xml.h"

/* Writes one part anew as it is parsed. It is the state that its `handler` gets. */
typedef struct part_writer {
    const char *member;  /* NULL to change nothing */
    xml_handler handler; /* where that has NULL, it copies */
    void *context;
    const char *list, *entry; /* markup to add at the end of each element of that name, or NULL */
    const char *if_absent;    /* the XML to add if there is no such member, or NULL */
    bagwise_buffer xml;
    bool in_tag; /* the last start tag lacks its ">" */
} part_writer;

/* Appends the whole package. The members that no writer names keep their bytes. */
bool package_rewrite(const zip *package, part_writer *writers, size_t count, bagwise_buffer *out,
                     bagwise_error *error);

/* Handlers that change nothing. */
void part_copy_start(void *writer, const xml_element *element);
void part_copy_end(void *writer, const xml_element *element);

/* Copies a start tag with another value for one attribute. An empty value takes that out. */
void part_change_start(part_writer *self, const xml_element *element, const char *name,
                       const char *value);

/* Appends markup of one's own, whose tags take the prefix of the element `beside` unless they have
 * one. */
void part_put(part_writer *self, const xml_element *beside, const char *markup);

void xml_put_escaped(bagwise_buffer *out, bagwise_text text, bool in_attribute);

#endif
