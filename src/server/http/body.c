/* Reading a request's JSON, and wording a refusal. */
#include "server/http/http.h"

#include "base/utf8.h"
#include "read/support/span.h"

#include <errno.h>
#include <math.h>

/* json-c takes about 100 bytes for a value and 800 for an object, so a body of nothing but
 * punctuation would need gigabytes. This is 20 values for each of 10,000 documents. */
enum { MAX_VALUES = 200000, MAX_DEPTH = 8, QUOTED_BYTES = 60 };

void http_refuse(http_exchange *exchange, unsigned status, const char *format, ...) {
    SCOPED_BUFFER message = {0};
    va_list values;
    va_start(values, format);
    bw_vformat(&message, format, values);
    va_end(values);
    bagwise_buffer_release(&exchange->reply);
    bw_json_object(&exchange->reply, NULL);
    bw_json_string(&exchange->reply, "error", bw_buffer_string(&message));
    bw_json_close(&exchange->reply, "}");
    exchange->status = status;
    exchange->reply_type = "application/json";
    exchange->header_name = status == 503 ? "Retry-After" : NULL;
    exchange->header_value = "1";
}

/* 409 is for a well-formed request that the model cannot take. */
static unsigned status_for(bagwise_status status) {
    switch (status) {
    case BAGWISE_ERROR_INPUT:
    case BAGWISE_ERROR_LIMIT:
    case BAGWISE_ERROR_OPTION:
    case BAGWISE_ERROR_NOT_LEARNT:
    case BAGWISE_ERROR_UNSUPPORTED:
        return 409;
    default:
        return 503;
    }
}

void http_refuse_error(http_exchange *exchange, const bagwise_error *error, const char *list) {
    unsigned status = status_for(error->status);
    if (list && error->document != BAGWISE_NONE)
        http_refuse(exchange, status, "%s[%zu]: %s", list, error->document, error->message);
    else
        http_refuse(exchange, status, "%s", error->message);
}

size_t http_count_values(bagwise_text json) {
    size_t count = 0;
    bool quoted = false;
    for (size_t i = 0; i < json.size; i++) {
        char byte = json.data[i];
        i += quoted && byte == '\\';
        quoted ^= byte == '"';
        count += !quoted && (byte == ',' || byte == '{' || byte == '[');
    }
    return count;
}

static const struct {
    const char *one, *many;
} kind_names[] = {[HTTP_STRING] = {"a string", "strings"},
                  [HTTP_FLAG] = {"true or false"},
                  [HTTP_WHOLE] = {"a whole number", "whole numbers"},
                  [HTTP_SHARE] = {"a share from 0 to 1, such as 0.9"},
                  [HTTP_TOP] = {"a whole number from 1, or \"all\""},
                  [HTTP_OBJECT] = {"an object", "objects"}};

static bool is_of_kind(json_object *value, http_kind kind) {
    json_type type = json_object_get_type(value);
    double number =
        type == json_type_int || type == json_type_double ? json_object_get_double(value) : -1;
    switch (kind) {
    case HTTP_STRING:
        return type == json_type_string;
    case HTTP_FLAG:
        return type == json_type_boolean;
    case HTTP_WHOLE:
        return number >= 0 && number == floor(number);
    case HTTP_SHARE:
        return number >= 0 && number <= 1;
    case HTTP_TOP:
        return (number >= 1 && number == floor(number)) || span_is(http_text_of(value), "all");
    default:
        return type == json_type_object;
    }
}

static bool check_object(const http_site *site, http_exchange *exchange, json_object *object,
                         http_shape shape);

static bool check_field(const http_site *site, http_exchange *exchange, const http_field *field,
                        json_object *value) {
    if (!field->most)
        return is_of_kind(value, field->kind) ||
               HTTP_REFUSE(exchange, 400, "\"%s\" must be %s%s", field->name,
                           value ? "" : "given, as ", kind_names[field->kind].one);
    bool sound = json_object_is_type(value, json_type_array);
    for (size_t i = 0; sound && i < http_length(value); i++) {
        json_object *item = json_object_array_get_idx(value, i);
        sound = is_of_kind(item, field->kind);
        if (sound && field->shape.names && !check_object(site, exchange, item, field->shape))
            return false;
    }
    if (!sound)
        return HTTP_REFUSE(exchange, 400, "\"%s\" must be given, as an array of %s", field->name,
                           kind_names[field->kind].many);
    return http_length(value) <= field->most ||
           HTTP_REFUSE(exchange, 413,
                       "\"%s\" has %zu items, and the limit is %zu; split the request", field->name,
                       http_length(value), field->most);
}

/* Its place among the names, or BAGWISE_NONE. */
static size_t place_in(http_shape shape, const char *name) {
    const char *names = shape.names;
    for (size_t place = 0, size; *names; place++, names += size + strspn(names + size, ", "))
        if (span_is((bagwise_text){names, size = strcspn(names, ",")}, name))
            return place;
    return BAGWISE_NONE;
}

/* A misspelt field would otherwise be a setting silently ignored. */
static bool check_object(const http_site *site, http_exchange *exchange, json_object *object,
                         http_shape shape) {
    json_object_iter each;
    json_object_object_foreachC(object, each) {
        if (place_in(shape, each.key) == BAGWISE_NONE)
            return HTTP_REFUSE(exchange, 400, "there is no field \"%.*s\"; the fields are %s",
                               (int)bw_text_cut(bw_text_of(each.key), QUOTED_BYTES).size, each.key,
                               shape.names);
    }
    for (const http_field *field = site->fields; field->name; field++) {
        json_object *value = http_get(object, field->name);
        if ((value || place_in(shape, field->name) < shape.required) &&
            !check_field(site, exchange, field, value))
            return false;
    }
    return true;
}

json_object *http_parse_body(const http_site *site, http_exchange *exchange, size_t values) {
    bagwise_text text = exchange->body;
    if (span_starts(text, BYTE_ORDER_MARK)) /* as Windows writes it */
        text = span_after(text, strlen(BYTE_ORDER_MARK));
    if (values > MAX_VALUES) {
        http_refuse(exchange, 413, "the body has over %d values; split the request", MAX_VALUES);
        return NULL;
    }
    json_tokener *parser = json_tokener_new_ex(MAX_DEPTH);
    if (!parser) {
        exchange->reply.failed = true;
        return NULL;
    }
    json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    errno = 0; /* json-c has no error of its own for this before 0.17 */
    json_object *body = json_tokener_parse_ex(parser, text.data, (int)text.size);
    bool lacks_memory = errno == ENOMEM;
    enum json_tokener_error fault = json_tokener_get_error(parser);
    size_t end = json_tokener_get_parse_end(parser);
    json_tokener_free(parser);
    if (lacks_memory)
        exchange->reply.failed = true;
    else if (fault != json_tokener_success && fault != json_tokener_continue)
        http_refuse(exchange, 400, "the body is not JSON in UTF-8: %s at byte %zu",
                    json_tokener_error_desc(fault), end);
    else if (end < text.size || !json_object_is_type(body, json_type_object))
        http_refuse(exchange, 400, "the body must be one whole JSON object, with the fields %s",
                    exchange->route->fields.names);
    else if (check_object(site, exchange, body, exchange->route->fields))
        return body;
    json_object_put(body);
    return NULL;
}
