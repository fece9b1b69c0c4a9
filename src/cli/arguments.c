#include "arguments.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "output/numbers.h"
#include "read/table/spelling.h"

enum { MAX_THREADS = 1024, FIRST_LONG_OPTION = 256, OPERAND = 1 };

/* Keeping only the last of these would silently drop something that the user asked for. */
#define SINGLE_OPTIONS                                                                             \
    (ONLY(OPTION_OUTPUT) | ONLY(OPTION_TEXT) | ONLY(OPTION_TEXT_COLUMN) | ONLY(OPTION_LABEL) |     \
     ONLY(OPTION_LABEL_COLUMN) | ONLY(OPTION_SHEET) | ONLY(OPTION_STOP_WORDS) |                    \
     ONLY(OPTION_VOCABULARY) | ONLY(OPTION_LABEL_SEPARATOR))

bool arguments_find_command(invocation *call, const char *name) {
    suggestion nearest = {.typed = {name, strlen(name)}};
    for (const command *const *each = commands; *each; each++) {
        if (strcmp((*each)->name, name) == 0) {
            call->command = *each;
            return true;
        }
        suggestion_offer(&nearest, (*each)->name);
    }
    if (nearest.best)
        return FAIL_USAGE(&call->why, "there is no command \"%s\"; did you mean %s?", name,
                          nearest.best);
    return FAIL_USAGE(&call->why, "\"%s\" is not a command; bagwise --help lists them", name);
}

static bool takes(const command *chosen, option_id id) {
    return ((chosen->options | COMMON_OPTIONS) & ONLY(id)) != 0;
}

static bagwise_text name_in(const char *word) {
    word += strspn(word, "-");
    return (bagwise_text){word, strcspn(word, "=")};
}

static bool refuse_unknown(invocation *call, const char *word) {
    bagwise_text typed = name_in(word);
    suggestion nearest = {.typed = {typed.data, typed.size}};
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (takes(call->command, id))
            suggestion_offer(&nearest, option_specs[id].name);
    int length = (int)strcspn(word, "=");
    if (nearest.best)
        return FAIL_USAGE(&call->why, "there is no option %.*s; did you mean --%s?", length, word,
                          nearest.best);
    return FAIL_USAGE(&call->why, "there is no option %.*s; bagwise %s --help lists them", length,
                      word, call->command->name);
}

static bool refuse_misplaced(invocation *call, option_id id) {
    const char *name = option_specs[id].name;
    if (id >= OPTION_METHOD && call->command->operands != INPUTS)
        return FAIL_USAGE(&call->why,
                          "%s does not take --%s: a model keeps the settings that it was trained "
                          "with; train a new one to change them",
                          call->command->name, name);
    if (id == OPTION_OUTPUT && (call->command->options & ONLY(OPTION_JSON)))
        return FAIL_USAGE(&call->why,
                          "%s writes to standard output; in place of -o FILE, add > FILE",
                          call->command->name);
    bagwise_buffer owners = {0};
    for (const command *const *each = commands; *each; each++)
        if (takes(*each, id))
            bw_format(&owners, "%s%s", owners.count > 0 ? ", " : "", (*each)->name);
    bw_describe(&call->why, BAGWISE_ERROR_OPTION, "%s does not take --%s, which is for %s",
                call->command->name, name, bw_buffer_string(&owners));
    bagwise_buffer_release(&owners);
    return false;
}

/* OPTION_COUNT if `word` is unknown, or is an abbreviation, which getopt_long would accept. */
static option_id identify(int code, const char *word) {
    bagwise_text typed = name_in(word);
    option_id id = 0;
    for (; id < OPTION_COUNT; id++) {
        const option_spec *spec = &option_specs[id];
        if (code == FIRST_LONG_OPTION + (int)id ? strlen(spec->name) == typed.size
                                                : spec->letter && spec->letter == code)
            break;
    }
    return id;
}

static bool take_option(invocation *call, int code, const char *word) {
    bool malformed = code == '?' || code == ':';
    option_id id = identify(malformed ? optopt : code, word);
    if (id == OPTION_COUNT)
        return refuse_unknown(call, word);
    const option_spec *spec = &option_specs[id];
    if (!takes(call->command, id))
        return refuse_misplaced(call, id);
    if (malformed && spec->value)
        return FAIL_USAGE(&call->why, "--%s needs a value: --%s %s", spec->name, spec->name,
                          spec->value);
    if (malformed)
        return FAIL_USAGE(&call->why, "--%s takes no value", spec->name);
    if (call->values[id] && (SINGLE_OPTIONS & ONLY(id)))
        return FAIL_USAGE(&call->why, "--%s is given twice; give it once, as --%s %s", spec->name,
                          spec->name, spec->value);
    call->values[id] = spec->value ? optarg : "";
    return true;
}

static bool read_words(invocation *call, int count, char **words) {
    struct option known[OPTION_COUNT + 1] = {{0}};
    for (option_id id = 0; id < OPTION_COUNT; id++)
        known[id] = (struct option){option_specs[id].name,
                                    option_specs[id].value ? required_argument : no_argument, NULL,
                                    FIRST_LONG_OPTION + (int)id};
    while (optind < count) {
        const char *word = words[optind];
        int code = getopt_long(count, words, "-:o:qh", known, NULL);
        if (code == -1)
            break;
        if (code == OPERAND)
            call->inputs[call->input_count++] = optarg;
        else if (!take_option(call, code, word))
            return false;
    }
    while (optind < count)
        call->inputs[call->input_count++] = words[optind++];
    return true;
}

/* NULL if the operands and the output are as the command needs them. */
static const char *operand_fault(const invocation *call) {
    operands wanted = call->command->operands;
    if (wanted == MODELS ? call->input_count == 0 : wanted != INPUTS && !call->model_path)
        return "needs a MODEL";
    if (wanted == MODEL_ALONE && call->input_count > 0)
        return "takes one MODEL and no INPUT";
    if (call->values[OPTION_TEXT] && call->input_count > 0)
        return "takes --text (in quotes, if it has spaces) or an INPUT, not both";
    bool has_input = call->input_count > 0 || call->values[OPTION_TEXT];
    bool piped_lesson = wanted == MODEL_AND_INPUTS && call->values[OPTION_LABEL];
    if ((wanted == INPUTS || wanted == MODEL_AND_INPUTS) && !has_input && !piped_lesson)
        return "needs an INPUT, or - for standard input";
    const char *output = call->values[OPTION_OUTPUT];
    if (takes(call->command, OPTION_OUTPUT) && (!output || !*output || strcmp(output, "-") == 0))
        return "needs -o and the name of a file to write";
    return NULL;
}

/* Words that name no file, where --text would take them. */
static bool is_misplaced_text(const invocation *call) {
    const char *first = call->input_count > 0 ? call->inputs[0] : "";
    const char *last_word = strrchr(first, ' ');
    return takes(call->command, OPTION_TEXT) && last_word && !strchr(first, '/') &&
           !strchr(last_word, '.') && access(first, F_OK) != 0;
}

bool arguments_parse(invocation *call, int count, char **words) {
    call->inputs = calloc((size_t)count, sizeof *call->inputs);
    if (!allocated(call->inputs, &call->why) || !read_words(call, count, words))
        return false;
    if (call->values[OPTION_HELP])
        return true;
    const command *chosen = call->command;
    if (chosen->operands != INPUTS && chosen->operands != MODELS && call->input_count > 0) {
        call->model_path = call->inputs[0];
        memmove(call->inputs, call->inputs + 1, --call->input_count * sizeof *call->inputs);
    }
    const char *fault = operand_fault(call);
    if (fault)
        return FAIL_USAGE(&call->why, "%s %s: bagwise %s %s", chosen->name, fault, chosen->name,
                          chosen->usage);
    if (is_misplaced_text(call))
        return FAIL(
            &call->why,
            "%s: No such file or directory; if this is the document itself, put --text before it",
            call->inputs[0]);
    size_t threads = bagwise_usable_cores();
    if (!option_integer(call, OPTION_THREADS, 1, MAX_THREADS, &threads))
        return false;
    call->threads = (unsigned)threads;
    return true;
}

static bool parse_integer(const char *text, size_t least, size_t most, size_t *value) {
    char *end = NULL;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno || number < least || number > most)
        return false;
    *value = (size_t)number;
    return true;
}

bool option_integer(invocation *call, option_id id, size_t least, size_t most, size_t *value) {
    const char *text = call->values[id];
    return !text || parse_integer(text, least, most, value) ||
           FAIL_USAGE(&call->why, "--%s takes a whole number from %zu to %s, not \"%s\"",
                      option_specs[id].name, least, grouped(most).text, text);
}

bool option_limit(invocation *call, option_id id, size_t *value) {
    const char *text = call->values[id];
    if (text && strcmp(text, "all") == 0) {
        *value = SIZE_MAX;
        return true;
    }
    return !text || parse_integer(text, 1, SIZE_MAX, value) ||
           FAIL_USAGE(&call->why, "--%s takes a whole number above 0, or all, not \"%s\"",
                      option_specs[id].name, text);
}

bool option_share(invocation *call, option_id id, double *value) {
    const char *text = call->values[id];
    if (!text)
        return true;
    char *end = NULL;
    *value = strtod(text, &end);
    return (end != text && !*end && *value >= 0 && *value <= 1) ||
           FAIL_USAGE(&call->why, "--%s takes a number from 0 to 1, such as 0.95, not \"%s\"",
                      option_specs[id].name, text);
}

bool options_apart(invocation *call, option_id one, option_id other) {
    return !call->values[one] || !call->values[other] ||
           FAIL_USAGE(&call->why, "--%s and --%s do not go together; drop one of them",
                      option_specs[one].name, option_specs[other].name);
}
