#include "arguments.h"

#include <errno.h>
#include <stdlib.h>

#include "base/spelling.h"
#include "os/paths.h"
#include "output/numbers.h"

/* Keeping only the last of these, or of a list, would silently drop something that was asked for.
 */
#define SINGLE_OPTIONS                                                                             \
    (ONLY(OPTION_OUTPUT) | ONLY(OPTION_TEXT) | ONLY(OPTION_TEXT_COLUMN) | ONLY(OPTION_LABEL) |     \
     ONLY(OPTION_LABEL_COLUMN) | ONLY(OPTION_SHEET) | ONLY(OPTION_LABEL_SEPARATOR) |               \
     ONLY(OPTION_KEYWORDS) | ONLY(OPTION_UNLABELLED) | SPAN(OPTION_FROM, OPTION_CORRECTIONS))

bool arguments_find_command(invocation *call, const char *name) {
    bw_suggestion nearest = {.typed = {name, strlen(name)}};
    for (const command *const *each = commands; *each; each++) {
        if (strcmp((*each)->name, name) == 0) {
            call->command = *each;
            return true;
        }
        bw_suggestion_offer(&nearest, (*each)->name);
    }
    if (nearest.best)
        return FAIL_USAGE(&call->why, "there is no command \"%s\"; did you mean %s?", name,
                          nearest.best);
    return FAIL_USAGE(&call->why, "\"%s\" is not a command; bagwise --help lists them", name);
}

static bool takes(const command *chosen, option_id id) {
    return (chosen->options & ONLY(id)) != 0;
}

static bool refuse_misplaced(invocation *call, option_spec spec) {
    const command *chosen = call->command;
    bool has_model = chosen->operands != INPUTS;
    if (has_model &&
        option_find(bw_text_of(spec.name), ~(ONLY(OPTION_SETTINGS) - 1)) != OPTION_NONE)
        return FAIL_USAGE(&call->why,
                          "%s does not take --%s: a model keeps the settings that it was trained "
                          "with; train a new one to change them",
                          chosen->name, spec.name);
    if (spec.bit == ONLY(OPTION_OUTPUT) && takes(chosen, OPTION_JSON))
        return FAIL_USAGE(&call->why,
                          "%s writes to standard output; in place of -o FILE, add > FILE",
                          chosen->name);
    SCOPED_BUFFER owners = {0};
    for (const command *const *each = commands; *each; each++)
        if (option_find(bw_text_of(spec.name), (*each)->options) != OPTION_NONE)
            bw_format(&owners, "%s%s", owners.count > 0 ? ", " : "", (*each)->name);
    bw_describe(&call->why, BAGWISE_ERROR_OPTION, "%s does not take --%s, which is for %s",
                chosen->name, spec.name, bw_buffer_string(&owners));
    return false;
}

static bool refuse_unknown(invocation *call, const char *word) {
    const char *name = word + strspn(word, "-");
    option_spec specs[OPTION_NONE];
    bw_suggestion nearest = {.typed = {name, strcspn(name, "=")}};
    for (option_id id = 0; id < option_count(); id++) {
        specs[id] = option_spec_of(id);
        if (command_options(call->command) & specs[id].bit)
            bw_suggestion_offer(&nearest, specs[id].name);
    }
    int length = (int)strcspn(word, "=");
    if (nearest.best)
        return FAIL_USAGE(&call->why, "there is no option %.*s; did you mean --%s?", length, word,
                          nearest.best);
    return FAIL_USAGE(&call->why, "there is no option %.*s; bagwise %s --help lists them", length,
                      word, call->command->name);
}

/* `value` is what was attached to the option, or NULL; failing that, it takes the word at `*next`.
 */
static bool take_option(invocation *call, option_id id, const char *value, char ***next) {
    option_spec spec = option_spec_of(id);
    if (!(command_options(call->command) & spec.bit))
        return refuse_misplaced(call, spec);
    if (value && !spec.value)
        return FAIL_USAGE(&call->why, "--%s takes no value", spec.name);
    if (!value && spec.value && !**next)
        return FAIL_USAGE(&call->why, "--%s needs a value: --%s %s", spec.name, spec.name,
                          spec.value);
    bool is_list = spec.setting && spec.setting->kind == BAGWISE_OPTION_LIST;
    if (call->values[id] && (is_list || (SINGLE_OPTIONS & spec.bit)))
        return FAIL_USAGE(&call->why, "--%s is given twice; give it once, as --%s %s", spec.name,
                          spec.name, spec.value);
    call->values[id] = !spec.value ? "" : value ? value : *(*next)++;
    return true;
}

static bool take_long_option(invocation *call, const char *word, char ***next) {
    bagwise_text name = {word + 2, strcspn(word + 2, "=")};
    option_id id = option_find(name, command_options(call->command));
    if (id == OPTION_NONE)
        id = option_find(name, ~(option_set)0);
    if (id == OPTION_NONE)
        return refuse_unknown(call, word);
    return take_option(call, id, name.data[name.size] ? name.data + name.size + 1 : NULL, next);
}

/* As in -qo FILE, or -oFILE. */
static bool take_letters(invocation *call, const char *word, char ***next) {
    for (const char *letter = word + 1; *letter; letter++) {
        option_id id = 0;
        while (id < OPTION_SETTINGS && option_spec_of(id).letter != *letter)
            id++;
        if (id == OPTION_SETTINGS)
            return refuse_unknown(call, word);
        if (option_spec_of(id).value)
            return take_option(call, id, letter[1] ? letter + 1 : NULL, next);
        if (!take_option(call, id, NULL, next))
            return false;
    }
    return true;
}

/* getopt_long would accept abbreviations, which any new option could make ambiguous. */
static bool read_words(invocation *call, char **words) {
    bool options_ended = false;
    while (*words) {
        const char *word = *words++;
        if (options_ended || word[0] != '-' || !word[1])
            call->inputs[call->input_count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (!(word[1] == '-' ? take_long_option : take_letters)(call, word, &words))
            return false;
    }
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
    if (takes(call->command, OPTION_UNLABELLED)) /* which is of use only to a model with classes */
        has_input |=
            call->values[OPTION_KEYWORDS] || (call->model_path && call->values[OPTION_UNLABELLED]);
    bool piped_lesson = wanted == MODEL_AND_INPUTS && call->values[OPTION_LABEL];
    if ((wanted == INPUTS || wanted == MODEL_AND_INPUTS) && !has_input && !piped_lesson)
        return "needs an INPUT, or - for standard input";
    const char *output = call->values[OPTION_OUTPUT];
    if (output && !*output)
        return "needs the name of a file after -o";
    if (strstr(call->command->usage, " -o ") && (!output || strcmp(output, "-") == 0))
        return "needs -o and the name of a file to write";
    return NULL;
}

/* Words that name no file, where --text would take them. */
static bool is_misplaced_text(const invocation *call) {
    const char *first = call->input_count > 0 ? call->inputs[0] : NULL;
    const char *last_word = first ? strrchr(first, ' ') : NULL;
    return takes(call->command, OPTION_TEXT) && last_word && !strchr(first, '/') &&
           !strchr(last_word, '.') && bw_path_facts(first, &(bw_facts){0}) != 0;
}

static bool is_file(const char *path, bw_facts file) {
    bw_facts found;
    return bw_path_facts(strcmp(path, "-") == 0 ? NULL : path, &found) == 0 &&
           bw_is_same_file(found, file);
}

const char *arguments_input_at(const invocation *call, const char *path) {
    bw_facts file;
    if ((path ? bw_path_facts(path, &file) : bw_file_facts(call->out.descriptor, &file)) != 0 ||
        file.kind != BW_PLAIN_FILE)
        return NULL;
    if (call->model_path && is_file(call->model_path, file))
        return call->model_path;
    for (size_t i = 0; i < call->input_count; i++)
        if (is_file(call->inputs[i], file))
            return call->inputs[i];
    bool piped = call->command->operands == MODEL_AND_ANY_INPUTS && call->input_count == 0 &&
                 !call->values[OPTION_TEXT];
    return piped && is_file("-", file) ? "-" : NULL;
}

/* With >> a command would read its own output without end, and with > it would read nothing. */
static bool check_standard_output(invocation *call) {
    const char *input = takes(call->command, OPTION_JSON) ? arguments_input_at(call, NULL) : NULL;
    return !input ||
           FAIL(&call->why,
                "%s is both read and written as standard output (the shell empties a file named "
                "after >); %s",
                strcmp(input, "-") == 0 ? "standard input's file" : input,
                takes(call->command, OPTION_OUTPUT) ? "to annotate a file in place, give -o FILE"
                                                    : "write to another file");
}

bool arguments_parse(invocation *call, int count, char **words) {
    call->inputs = calloc((size_t)count, sizeof *call->inputs);
    call->input_count = 0;
    if (!allocated(call->inputs, &call->why) || !read_words(call, words + 1))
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
    if (!option_integer(call, OPTION_THREADS, 1, BAGWISE_MAX_THREADS, &threads))
        return false;
    call->threads = (unsigned)threads;
    return check_standard_output(call);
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
                      option_spec_of(id).name, least, grouped(most).text, text);
}

bool option_limit(invocation *call, option_id id, size_t *value) {
    const char *text = call->values[id];
    if (text && strcmp(text, "all") == 0) {
        *value = SIZE_MAX;
        return true;
    }
    return !text || parse_integer(text, 1, SIZE_MAX, value) ||
           FAIL_USAGE(&call->why, "--%s takes a whole number above 0, or all, not \"%s\"",
                      option_spec_of(id).name, text);
}

static bool option_share(invocation *call, option_id id, double *value) {
    const char *text = call->values[id];
    if (!text)
        return true;
    char *end = NULL;
    *value = strtod(text, &end);
    return (end != text && !*end && *value >= 0 && *value <= 1) ||
           FAIL_USAGE(&call->why, "--%s takes a number from 0 to 1, such as 0.95, not \"%s\"",
                      option_spec_of(id).name, text);
}

bool option_policy(invocation *call, bagwise_policy *policy) {
    *policy = (bagwise_policy){.has_precision = call->values[OPTION_PRECISION] != NULL,
                               .has_min_confidence = call->values[OPTION_MIN_CONFIDENCE] != NULL,
                               .guess = call->values[OPTION_GUESS] != NULL,
                               .find = call->values[OPTION_FIND],
                               .has_recall = call->values[OPTION_RECALL] != NULL,
                               .adapt = call->values[OPTION_ADAPT] != NULL};
    return option_share(call, OPTION_PRECISION, &policy->precision) &&
           option_share(call, OPTION_MIN_CONFIDENCE, &policy->min_confidence) &&
           option_share(call, OPTION_RECALL, &policy->recall) &&
           options_apart(call, OPTION_GUESS, OPTION_PRECISION) &&
           options_apart(call, OPTION_GUESS, OPTION_MIN_CONFIDENCE);
}

const char *option_setting(const invocation *call, const char *name) {
    const bagwise_option_info *info;
    for (size_t i = 0; (info = bagwise_option_at(i)); i++)
        if (strcmp(info->name, name) == 0)
            return call->values[OPTION_SETTINGS + i];
    return NULL;
}

bool options_apart(invocation *call, option_id one, option_id other) {
    return !call->values[one] || !call->values[other] ||
           FAIL_USAGE(&call->why, "--%s and --%s do not go together; drop one of them",
                      option_spec_of(one).name, option_spec_of(other).name);
}
