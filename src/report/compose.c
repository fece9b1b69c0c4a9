#include "report/compose.h"

#include "base/error.h"
#include "base/json.h"
#include "base/scope.h"

enum { INPUTS_NAMED = 5 };

/* The page is for sending on, so it does not say where the files are kept. */
static void write_file_name(bagwise_buffer *out, const char *key, const char *path) {
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t start = end - (end == 1);
    while (start && path[start - 1] != '/' && path[start - 1] != '\\')
        start--;
    bw_json_clipped(out, key, (bagwise_text){path + start, end - start}, BW_NAME_BYTES);
}

void bw_json_page_subject(bagwise_buffer *out, const bagwise_report_options *options) {
    bw_json_string(out, "version", bagwise_version());
    if (options->model_name)
        write_file_name(out, "model_name", options->model_name);
    bw_json_integer(out, "input_count", options->input_count);
    bw_json_array(out, "inputs");
    for (size_t i = 0; i < bw_min(options->input_count, INPUTS_NAMED); i++)
        write_file_name(out, NULL, options->inputs[i]);
    bw_json_close(out, "]");
}

/* Copies the template up to `marker`, and returns what follows it. */
static const char *copy_until(bagwise_buffer *out, const char *template, const char *marker) {
    const char *found = strstr(template, marker);
    bw_put_bytes(out, template, (size_t)(found - template));
    return found + strlen(marker);
}

bagwise_status bw_compose_page(const unsigned char *template, const char *headline,
                               const bagwise_buffer *figures, bagwise_buffer *out) {
    const char *rest = copy_until(out, (const char *)template, "{{headline}}");
    bw_put(out, headline);
    rest = copy_until(out, rest, "{{figures}}");
    /* Only "<" can end a script element, and in JSON it occurs only inside strings. */
    for (size_t i = 0; i < figures->count; i++) {
        if (figures->items[i] == '<')
            bw_put(out, "\\u003c");
        else
            bw_put_bytes(out, figures->items + i, 1);
    }
    bw_put(out, rest);
    return out->failed || figures->failed ? BAGWISE_ERROR_MEMORY : BAGWISE_OK;
}

static bool is_report(void *context, bagwise_text start) {
    (void)context;
    static const char signature[] = "<meta name=\"generator\" content=\"bagwise report\">";
    for (size_t at = 0; at + strlen(signature) <= start.size; at++)
        if (memcmp(start.data + at, signature, strlen(signature)) == 0)
            return true;
    return false;
}

bagwise_status bagwise_report_save(const bagwise_buffer *page, const char *path,
                                   bagwise_error *error) {
    static const bagwise_output_rules rules = {"report", true, .may_replace = is_report};
    if (!page)
        return bagwise_output_check(path, &rules, error);
    OWNED(bagwise_output) *output = NULL;
    BW_TRY(bagwise_output_open(path, &rules, &output, error));
    BW_TRY(bagwise_output_write(output, bw_buffer_text(page), error));
    return bagwise_output_commit(output, error);
}
