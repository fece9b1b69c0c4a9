#include "report/figures.h"

#include <stdlib.h>

#include "base/json.h"
#include "models.h"
#include "report/inspect.h"
#include "work/scorecard.h"
#include "work/telling.h"

/* A byte of users' text can take six in the page. Even so, the labels come to at most 0.8 MB, the
 * terms to 2.4 MB, the confusions to 0.5 MB and the quotes to 0.6 MB. */
enum {
    CLASSES_SHOWN = 1000,
    TERMS_PER_CLASS = 8,
    TERM_BYTES = 48,
    CONFUSIONS_SHOWN = 20000,
    INPUTS_NAMED = 5
};

typedef struct candidate {
    size_t class_index;
    const class_tally *tally;
} candidate;

static int by_support(const void *left, const void *right) {
    const candidate *a = left;
    const candidate *b = right;
    if (a->tally->support != b->tally->support)
        return BW_ORDER(b->tally->support, a->tally->support);
    if (a->tally->predicted != b->tally->predicted)
        return BW_ORDER(b->tally->predicted, a->tally->predicted);
    return BW_ORDER(a->class_index, b->class_index);
}

/* Each class's place among those shown, or BAGWISE_NONE. If not all fit, the largest are shown. */
static size_t *choose_classes(const metrics *totals) {
    size_t count = totals->class_count;
    size_t *places = calloc(count, sizeof *places);
    candidate *ranked = calloc(count, sizeof *ranked);
    if (!places || !ranked) {
        free(places);
        free(ranked);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        ranked[i] = (candidate){i, &totals->classes[i]};
    qsort(ranked, count, sizeof *ranked, by_support);
    for (size_t i = 0; i < count; i++) {
        bool real = ranked[i].class_index < totals->model_classes || class_occurs(ranked[i].tally);
        places[ranked[i].class_index] = i < CLASSES_SHOWN && real ? 0 : BAGWISE_NONE;
    }
    for (size_t i = 0, next = 0; i < count; i++)
        if (places[i] != BAGWISE_NONE)
            places[i] = next++;
    free(ranked);
    return places;
}

static void write_classes(bagwise_buffer *out, const metrics *totals, const size_t *places,
                          telling *terms) {
    size_t hidden = 0;
    uint64_t commonest = 0;
    bw_json_array(out, "classes");
    for (size_t i = 0; i < totals->class_count; i++) {
        const class_tally *each = &totals->classes[i];
        bool learnt = i < totals->model_classes;
        commonest = each->support > commonest ? each->support : commonest;
        if (places[i] == BAGWISE_NONE) {
            hidden += learnt || class_occurs(each);
            continue;
        }
        bw_json_object(out, NULL);
        bw_json_clipped(out, "label", bw_text_of(each->label), NAME_BYTES);
        bw_json_integer(out, "learnt",
                        learnt ? bagwise_model_class(totals->model, i).documents : 0);
        bw_json_integer(out, "support", each->support);
        bw_json_integer(out, "predicted", each->predicted);
        bw_json_integer(out, "right", each->right);
        bw_json_array(out, "terms");
        for (bagwise_text term; telling_next(terms, i, &term);)
            bw_json_clipped(out, NULL, term, TERM_BYTES);
        bw_json_close(out, "]}");
    }
    bw_json_close(out, "]");
    bw_json_integer(out, "hidden_classes", hidden);
    bw_json_integer(out, "commonest_support", commonest);
}

/* [true class, answer, documents], commonest first. */
static void write_confusions(bagwise_buffer *out, const metrics *totals, const size_t *places) {
    size_t shown = 0;
    bw_json_array(out, "confusions");
    for (size_t i = 0; i < totals->mistake_count && shown < CONFUSIONS_SHOWN; i++) {
        const confusion *each = &totals->mistakes[i];
        if (places[each->truth] == BAGWISE_NONE || places[each->predicted] == BAGWISE_NONE)
            continue;
        bw_json_array(out, NULL);
        bw_json_integer(out, NULL, places[each->truth]);
        bw_json_integer(out, NULL, places[each->predicted]);
        bw_json_integer(out, NULL, each->count);
        bw_json_close(out, "]");
        shown++;
    }
    bw_json_close(out, "]");
    bw_json_integer(out, "hidden_confusions", totals->mistake_count - shown);
}

/* [threshold, documents answered from it, right answers], highest threshold first. */
static void write_curve(bagwise_buffer *out, const metrics *totals) {
    cutoff running = {0};
    bw_json_array(out, "curve");
    for (size_t step = THRESHOLDS; step-- > 0;) {
        if (!metrics_lower_cutoff(totals, step, &running))
            continue;
        bw_json_array(out, NULL);
        bw_json_number(out, NULL, running.confidence);
        bw_json_integer(out, NULL, running.answered);
        bw_json_integer(out, NULL, running.right);
        bw_json_close(out, "]");
    }
    bw_json_close(out, "]");
}

/* The page is for sending on, so it does not say where the files are kept. */
static void write_file_name(bagwise_buffer *out, const char *key, const char *path) {
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    const char *slash = end > 1 ? memrchr(path, '/', end) : NULL;
    const char *name = slash ? slash + 1 : path;
    bw_json_clipped(out, key, (bagwise_text){name, (size_t)(path + end - name)}, NAME_BYTES);
}

static void write_origins(bagwise_buffer *out, const invocation *call, const metrics *totals) {
    bw_json_string(out, "version", bagwise_version());
    bw_json_object(out, "model");
    write_file_name(out, "name", call->model_path);
    bw_json_integer(out, "classes", totals->model_classes);
    bw_json_model_summary(out, totals->model);
    bw_json_close(out, "}");
    bw_json_integer(out, "input_count", call->input_count);
    bw_json_array(out, "inputs");
    for (size_t i = 0; i < bw_min(call->input_count, INPUTS_NAMED); i++)
        write_file_name(out, NULL, call->inputs[i]);
    bw_json_close(out, "]");
}

bool figures_write(bagwise_buffer *out, invocation *call, const metrics *totals,
                   const quotes *worst) {
    telling terms = {0};
    size_t *places = choose_classes(totals);
    bool done = allocated(places, &call->why) &&
                telling_gather(&terms, totals->model, TERMS_PER_CLASS, true, &call->why);
    if (done) {
        bw_json_object(out, NULL);
        write_origins(out, call, totals);
        scorecard_json_headline(out, totals);
        bw_json_integer(out, "right", totals->right);
        bw_json_boolean(out, "rehearsed", metrics_look_rehearsed(totals));
        write_classes(out, totals, places, &terms);
        write_confusions(out, totals, places);
        write_curve(out, totals);
        bw_json_boolean(out, "quotes_text", worst->with_text && worst->count > 0);
        bw_json_array(out, "mistakes");
        for (size_t i = 0; i < worst->count; i++)
            bw_json_raw(out, NULL, bw_buffer_text(&worst->kept[i].json));
        bw_json_close(out, "]}");
    }
    telling_free(&terms);
    free(places);
    return done && allocated(!out->failed, &call->why);
}
