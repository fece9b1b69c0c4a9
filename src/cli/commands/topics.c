#include "arguments.h"
#include "destination.h"
#include "input/corpus.h"
#include "models.h"
#include "output/numbers.h"
#include "read/table/csv.h"

static void print_for_people(screen *out, const corpus *all, const bagwise_topic *topic) {
    screen_say(out, STYLE_BOLD, topic->name);
    screen_line(out, STYLE_PLAIN, ": %s (%s)", counted(topic->document_count, "document").text,
                percent(ratio(topic->document_count, all->count)).text);
    screen_indent(out, 2);
    for (size_t i = 0; i < topic->term_count; i++) {
        screen_say(out, STYLE_FAINT, i ? ", " : "");
        screen_say(out, STYLE_FOR, topic->terms[i]);
    }
    screen_newline(out);
    for (size_t i = 0; i < topic->example_count; i++)
        screen_excerpt(out, all->texts.items[topic->examples[i]]);
}

static bool print_all(invocation *call, const corpus *all, const bagwise_topics *topics) {
    const bagwise_topic *topic;
    size_t count = 0, placed = 0;
    for (; (topic = bagwise_topics_at(topics, count)); count++)
        placed += topic->document_count;
    if (count)
        screen_line(&call->log, STYLE_PLAIN, "Found %s, with %s of the documents.",
                    counted(count, call->values[OPTION_NEW_TO] ? "new topic" : "topic").text,
                    percent(ratio(placed, all->count)).text);
    else
        screen_line(&call->log, STYLE_PLAIN,
                    call->values[OPTION_NEW_TO]
                        ? "Found no group of documents that is new to the model."
                        : "Found no topic: the documents have no words in common.");
    for (size_t i = 0; (topic = bagwise_topics_at(topics, i)); i++) {
        if (!call->values[OPTION_JSON]) {
            begin_paragraph(call, i);
            print_for_people(&call->out, all, topic);
        } else if (bagwise_topic_json(topic, all->texts.items, all->numbers.items, &call->out.text,
                                      &call->why) == BAGWISE_OK) {
            bw_put(&call->out.text, "\n");
        } else {
            return false;
        }
    }
    return true;
}

static bool write_keywords(invocation *call, const bagwise_topics *topics, screen *file) {
    const bagwise_topic *topic;
    char delimiter = read_name_is(file->name, "tsv") ? '\t' : ',';
    bw_format(&file->text, "label%ckeyword\n", delimiter);
    for (size_t i = 0; (topic = bagwise_topics_at(topics, i)); i++)
        for (size_t j = 0; j < topic->term_count; j++) {
            csv_append_guarded(&file->text, bw_text_of(topic->name), delimiter);
            bw_put_bytes(&file->text, &delimiter, 1);
            csv_append_guarded(&file->text, bw_text_of(topic->terms[j]), delimiter);
            bw_put(&file->text, "\n");
        }
    return screen_commit(file, &call->why);
}

static bool run(invocation *call) {
    const char *model_path = call->values[OPTION_NEW_TO], *path = call->values[OPTION_OUTPUT];
    bagwise_topic_options options = {0};
    OWNED(bagwise_options) *settings = NULL;
    OWNED(bagwise_model) *model = NULL;
    SCOPED(screen_close) screen file = screen_open(-1);
    call->model_path = model_path;
    if (!option_integer(call, OPTION_TOPICS, 1, BAGWISE_MAX_TOPICS, &options.most) ||
        (model_path && !model_open_to_score(call, &model)) ||
        (path && !destination_open(call, path, "csv tsv", &file)) ||
        !model_options(call, &settings))
        return false;
    options.encoder = bagwise_options_encoder(settings);
    SCOPED(corpus_free) corpus all = {.model = options.new_to = model};
    if (!corpus_read(call, TAKE_TEXT, &all))
        return false;
    progress_step(&call->log, "Finding topics");
    OWNED(bagwise_topics) *topics = NULL;
    bagwise_status status = bagwise_find_topics(all.texts.items, all.count, &options, call->threads,
                                                &topics, &call->why);
    return corpus_succeeded(&all, status, &call->why) &&
           (!path || write_keywords(call, topics, &file)) && print_all(call, &all, topics);
}

const command topics_command = {
    .name = "topics",
    .usage = "INPUT...",
    .summary = "Propose categories for documents that have none",
    .about = "Groups the documents, and shows each group's name, telling words and typical texts, "
             "the largest first. With -o it also writes the words as a table, which train and "
             "teach take as --keywords. Labels in the input are ignored.",
    .examples = "bagwise topics answers.xlsx\n"
                "bagwise topics answers.xlsx --topics 8 -o words.csv\n"
                "bagwise topics may.csv --new-to tickets.bw",
    .operands = INPUTS,
    .options = ONLY(OPTION_OUTPUT) | ONLY(OPTION_TOPICS) | ONLY(OPTION_NEW_TO) | ONLY(OPTION_JSON) |
               INPUT_OPTIONS | ENCODER_OPTION,
    .run = run,
};
