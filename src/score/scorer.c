#include "score/scorer.h"

#include "base/error.h"
#include "base/scope.h"
#include "methods/near_copies.h"

/* The analyzer remembers tokens that the model lacks. Past this much it starts afresh, so that an
 * endless stream runs in constant memory. */
enum { SPARE_TOKENS = 1 << 18, SPARE_BYTES = 1 << 24 };

static bagwise_status make(const bagwise_model *model, bagwise_scorer **made,
                           bagwise_error *error) {
    OWNED(bagwise_scorer) *scorer = bw_allocate_zeroed(1, sizeof *scorer);
    BW_NEED(scorer);
    scorer->model = model;
    size_t classes = model->classes;
    BW_TRY(bw_model_weights(model, &scorer->weights, error));
    scorer->reads_bag = !bw_direct_serves(scorer->weights);
    double *block = bw_arena_zeroed(&scorer->arena, 3 * classes, sizeof *block);
    BW_NEED(block);
    scorer->result = (bw_scores){.sums = block,
                                 .scores = block + classes,
                                 .probabilities = block + 2 * classes,
                                 .arena = &scorer->arena};
    BW_NEED(scorer->guesses = bw_arena_zeroed(&scorer->arena, 2 * classes, sizeof(bagwise_guess)));
    scorer->given = scorer->guesses + classes;
    BW_TRY(bw_adder_init(&scorer->adder, scorer->weights, &scorer->result));
    BW_TRY(bw_terms_new(model, &scorer->arena, &scorer->terms));
    BW_TRY(bw_query_init(&scorer->query, model, error));
    *made = bw_hand_over(&scorer);
    return BAGWISE_OK;
}

bagwise_status bagwise_scorer_new(const bagwise_model *model, bagwise_scorer **scorer,
                                  bagwise_error *error) {
    *scorer = NULL;
    return bw_report(error, make(model, scorer, error));
}

void bagwise_scorer_free(bagwise_scorer *scorer) {
    if (!scorer)
        return;
    bw_arena_release(&scorer->arena);
    bw_query_release(&scorer->query);
    bw_left_out_release(&scorer->left_out);
    bw_explanation_free(scorer->explanation);
    bw_direct_release(&scorer->direct);
    free(scorer->distinct.nodes.items);
    free(scorer->token_rows.items);
    free(scorer->packed.items);
    free(scorer);
}

static bagwise_status read_bag(bagwise_scorer *scorer, bagwise_error *error) {
    bw_analyzer *analyzer = &scorer->query.analyzer;
    const bw_strings *tokens = &scorer->model->tables.tokens;
    if (analyzer->lexicon.count > bw_string_count(tokens) + SPARE_TOKENS ||
        analyzer->lexicon.bytes.count > tokens->bytes.count + SPARE_BYTES) {
        BW_TRY(bw_analyzer_reset(analyzer));
        scorer->query.searched.count = scorer->token_rows.count = 0;
    }
    BW_TRY(bw_analyzer_read(analyzer, scorer->text, error));
    /* These arrive while the bag is filled. */
    const bw_ids text_tokens = analyzer->tokens;
    for (size_t i = 0; scorer->token_rows.count && i < text_tokens.count; i++)
        __builtin_prefetch(
            &scorer->token_rows.items[bw_min(text_tokens.items[i], scorer->token_rows.count)]);
    BW_TRY(bw_bag_fill(&scorer->query.bag, analyzer));
    scorer->has_bag = true;
    return BAGWISE_OK;
}

static void begin_text(bagwise_scorer *scorer, bagwise_text text) {
    scorer->text = scorer->query.text = text;
    scorer->scored = scorer->has_bag = scorer->explained = false;
}

bagwise_status bw_scorer_read(bagwise_scorer *scorer, bagwise_text text, bagwise_error *error) {
    begin_text(scorer, text);
    return read_bag(scorer, error);
}

bagwise_status bw_scorer_fill_bag(bagwise_scorer *scorer) {
    return scorer->has_bag ? BAGWISE_OK : read_bag(scorer, NULL);
}

static bagwise_status add_terms(bagwise_scorer *scorer, bagwise_text text, bagwise_error *error) {
    const bw_index *index = scorer->model->shared->index;
    begin_text(scorer, text);
    if (index && text.size <= BW_DIRECT_BYTES && !scorer->reads_bag) {
        bagwise_status status = bw_add_directly(&scorer->direct, index, &scorer->query.analyzer,
                                                text, &scorer->adder, &scorer->distinct);
        if (status != BAGWISE_ERROR_LIMIT)
            return status == BAGWISE_ERROR_INPUT ? BW_FAIL_NOT_UTF8(error) : status;
    }
    BW_TRY(read_bag(scorer, error));
    return bw_add_bag(scorer, index);
}

static bagwise_status look_past_numbers(bagwise_scorer *scorer) {
    scorer->result.renumbered = false;
    if (!scorer->weights->tells_repeats || !bw_may_be_renumbered(&scorer->query))
        return BAGWISE_OK;
    BW_TRY(bw_scorer_fill_bag(scorer));
    BW_TRY(bw_query_find_nodes(&scorer->query));
    scorer->result.renumbered = bw_is_renumbered(&scorer->query, 0);
    return BAGWISE_OK;
}

bagwise_status bagwise_score(bagwise_scorer *scorer, bagwise_text text, bagwise_answer *answer,
                             bagwise_error *error) {
    const bw_weights *weights = scorer->weights;
    BW_TRY(bw_report(error, add_terms(scorer, text, error)));
    BW_TRY(bw_report(error, look_past_numbers(scorer)));
    BW_TRY(bw_report(error,
                     weights->method->conclude(weights, &scorer->query, &scorer->result, error)));
    BW_TRY(bw_scorer_answer(scorer, answer, error));
    scorer->scored = true;
    return BAGWISE_OK;
}

/* `marks` says which copy last counted toward each class, since a label may be given twice. */
static bagwise_status count_labels(bagwise_scorer *scorer, const bagwise_document *copy,
                                   double number, double *marks, bagwise_error *error) {
    for (size_t i = 0; i < copy->label_count; i++) {
        size_t class_id;
        BW_TRY(bagwise_model_find_class(scorer->model, copy->labels[i], &class_id, error));
        if (class_id == BAGWISE_NONE)
            return BW_FAIL(error, BAGWISE_ERROR_NOT_LEARNT,
                           "the model has no such label; leave out only what it has learnt");
        scorer->left_out.class_documents[class_id] += marks[class_id] != number;
        marks[class_id] = number;
    }
    return BAGWISE_OK;
}

static bagwise_status score_left_out(bagwise_scorer *scorer, const bagwise_document *copies,
                                     size_t count, bagwise_answer *answer, bagwise_error *error) {
    const bw_method_functions *method = scorer->weights->method;
    bw_left_out *text = &scorer->left_out;
    if (!method->score_left_out || !count)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "leaving out needs a document, and a model of method auto");
    if (!text->class_documents)
        BW_TRY(bw_left_out_init(text, &scorer->query, scorer->terms));
    BW_TRY(bw_scorer_read(scorer, copies[0].text, error));
    bw_left_out_reset(text, (double)count);
    double *marks = memset(scorer->result.sums, 0, scorer->model->classes * sizeof *marks);
    for (size_t i = 0; i < count; i++)
        BW_TRY(bw_blame(error, count_labels(scorer, &copies[i], (double)i + 1, marks, error), i));
    BW_TRY(bw_left_out_begin(text, BW_WITH_NEAR_COPIES));
    BW_TRY(method->score_left_out(scorer->weights, text, &scorer->result, error));
    return bw_scorer_answer(scorer, answer, error);
}

bagwise_status bagwise_score_left_out(bagwise_scorer *scorer, const bagwise_document *copies,
                                      size_t count, bagwise_answer *answer, bagwise_error *error) {
    return bw_report(error, score_left_out(scorer, copies, count, answer, error));
}
