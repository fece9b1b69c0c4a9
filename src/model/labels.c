#include "model/labels.h"

#include "base/error.h"
#include "base/scope.h"

#include <utf8proc.h>

static bool is_padding(int32_t code) {
    const utf8proc_property_t *property = utf8proc_get_property(code);
    return (property->category >= UTF8PROC_CATEGORY_ZS &&
            property->category <= UTF8PROC_CATEGORY_CC) ||
           code == 0x200B || code == 0xFEFF || code == 0x200E || code == 0x200F;
}

static bagwise_text trim(bagwise_text label) {
    size_t first = 0, end = 0;
    for (size_t at = 0, size; at < label.size; at += size) {
        int32_t code;
        size = (size_t)utf8proc_iterate((const uint8_t *)label.data + at,
                                        (utf8proc_ssize_t)(label.size - at), &code);
        if (!is_padding(code))
            end = at + size;
        else if (!end)
            first = at + size;
    }
    return (bagwise_text){label.data + first, end ? end - first : 0};
}

static bagwise_status add_name(bw_labels *labels, bagwise_text name, uint32_t *id,
                               bagwise_error *error) {
    if (name.size > BAGWISE_MAX_LABEL_BYTES)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT,
                       "a label is over %d bytes; check that labels and texts are not swapped",
                       BAGWISE_MAX_LABEL_BYTES);
    bagwise_status status = bw_lexicon_add(&labels->lexicon, name, id);
    if (status != BAGWISE_OK)
        return status == BAGWISE_ERROR_LIMIT ? BW_FAIL_TOO_MANY_CLASSES(error) : status;
    while (labels->names.count <= *id)
        BW_NEED(BW_PUSH(labels->names, (bw_name){0}));
    return BAGWISE_OK;
}

/* Rewrites UTF-8 in place, unless nothing would be left, and returns its size. */
static size_t unify_variants(uint8_t *text, size_t size) {
    int32_t codes[BAGWISE_MAX_LABEL_BYTES];
    size_t count = 0, written = 0;
    for (size_t at = 0; at < size; count++)
        at += (size_t)utf8proc_iterate(text + at, (utf8proc_ssize_t)(size - at), &codes[count]);
    count = bw_unify_variants(codes, count);
    for (size_t i = 0; i < count; i++)
        written += (size_t)utf8proc_encode_char(codes[i], text + written);
    return written ? written : size;
}

static bagwise_status add_normalised(bw_labels *labels, bagwise_text label, int folding,
                                     uint32_t *id, bagwise_error *error) {
    SCOPED_BLOCK uint8_t *normal = NULL;
    utf8proc_ssize_t size =
        utf8proc_map((const uint8_t *)label.data, (utf8proc_ssize_t)label.size, &normal,
                     (utf8proc_option_t)(UTF8PROC_STABLE | UTF8PROC_COMPOSE | folding));
    BW_NEED(size >= 0);
    if ((folding & UTF8PROC_COMPAT) && size <= BAGWISE_MAX_LABEL_BYTES)
        size = (utf8proc_ssize_t)unify_variants(normal, (size_t)size);
    return add_name(labels, (bagwise_text){(const char *)normal, (size_t)size}, id, error);
}

static bagwise_status meet_label(bw_labels *labels, bw_label_rules rules, bagwise_text label,
                                 uint32_t given, bagwise_error *error) {
    bw_label_rule rule = rules.rule;
    if (!bw_is_utf8(label) || memchr(label.data, 0, label.size))
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a label is not valid UTF-8, or holds a NUL");
    if (rule != BW_LABELS_EXACT)
        label = trim(label);
    if (!label.size)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a label is empty; give every document one");
    uint32_t spelling = given, key = given;
    int folding = (rule == BW_LABELS_FOLDED ? UTF8PROC_CASEFOLD : 0) |
                  (rules.version_1 ? 0 : UTF8PROC_COMPAT);
    if (rule != BW_LABELS_EXACT) {
        BW_TRY(add_normalised(labels, label, 0, &spelling, error));
        BW_TRY(add_normalised(labels, label, folding, &key, error));
    }
    bw_name *names = labels->names.items;
    labels->classes += !names[key].is_key;
    names[key].is_key = true;
    names[spelling].key = key;
    names[given].spelling = spelling;
    return labels->classes > BAGWISE_MAX_CLASSES ? BW_FAIL_TOO_MANY_CLASSES(error) : BAGWISE_OK;
}

bagwise_status bw_labels_add(bw_labels *labels, bw_label_rules rules, bagwise_text label,
                             uint32_t *spelling, bagwise_error *error) {
    if (!labels->lexicon.count)
        BW_TRY(bw_lexicon_reset(&labels->lexicon));
    if (!label.size)
        label.data = "";
    uint32_t given;
    BW_TRY(add_name(labels, label, &given, error));
    if (!labels->names.items[given].spelling)
        BW_TRY(meet_label(labels, rules, label, given, error));
    *spelling = labels->names.items[given].spelling;
    return BAGWISE_OK;
}

void bw_labels_release(bw_labels *labels) {
    bw_lexicon_release(&labels->lexicon);
    BW_RELEASE(labels->names);
}
