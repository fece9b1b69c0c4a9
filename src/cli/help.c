#include "help.h"

#include "output/numbers.h"

enum { HELP_WIDTH = 80, COMMAND_COLUMN = 13, OPTION_COLUMN = 30 };

/* Options whose meaning or default depends on the command. */
static const struct {
    const command *chosen;
    option_id id;
    const char *value, *help;
} special_cases[] = {
    {&predict_command, OPTION_TOP, "K|all", "Print the K best labels (1)"},
    {&explain_command, OPTION_TOP, "K|all", "How many classes to set out (3)"},
    {&audit_command, OPTION_TOP, "K|all", "How many documents to list (20; all with --json)"},
    {&inspect_command, OPTION_TOP, "K|all", "How many terms to list for each class (8)"},
    {&export_command, OPTION_MIN_DF, "N", "Keep terms found in N documents or more (3)"},
    {&vectorize_command, OPTION_WEIGHT, "count|binary|tf|tfidf", "Show this value alone"},
};

static option_spec spec_for(const command *chosen, option_id id) {
    option_spec spec = option_specs[id];
    for (size_t i = 0; i < BW_LENGTH(special_cases); i++)
        if (special_cases[i].chosen == chosen && special_cases[i].id == id) {
            spec.value = special_cases[i].value;
            spec.help = special_cases[i].help;
        }
    return spec;
}

static void heading(screen *out, const char *title) {
    screen_newline(out);
    screen_line(out, STYLE_BOLD, "%s:", title);
}

/* A name, and what it means from `column` on. The completions read these lines. */
static void entry(screen *out, const char *name, size_t column, const char *meaning) {
    size_t used = strlen(name) + 2;
    bw_format(&out->text, "  %s", name);
    column = bw_min(column, out->width / 2);
    if (used + 2 > column) {
        screen_newline(out);
        used = 0;
    }
    bw_repeat(&out->text, " ", column - used);
    out->column = out->indent = column;
    screen_line(out, STYLE_PLAIN, "%s", meaning);
    out->indent = 0;
}

static void examples(screen *out, const char *lines) {
    heading(out, "Examples");
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        bw_format(&out->text, "  %.*s\n", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void option_group(screen *out, const char *title, option_set options,
                         const command *chosen) {
    if (options)
        heading(out, title);
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        if (!(options & ONLY(id)))
            continue;
        option_spec spec = spec_for(chosen, id);
        phrase name =
            phrase_of("%s--%s%s%s", spec.letter ? phrase_of("-%c, ", spec.letter).text : "",
                      spec.name, spec.value ? " " : "", spec.value ? spec.value : "");
        entry(out, name.text, OPTION_COLUMN, spec.help);
    }
}

void help_command(screen *out, const command *chosen) {
    out->width = bw_min(out->width, HELP_WIDTH);
    screen_say(out, STYLE_BOLD, bw_text_of("Usage: "));
    screen_line(out, STYLE_PLAIN, "bagwise %s %s [OPTION...]", chosen->name, chosen->usage);
    screen_newline(out);
    screen_line(out, STYLE_PLAIN, "%s", chosen->about);
    examples(out, chosen->examples);
    option_set all = chosen->options | COMMON_OPTIONS;
    option_group(out, "Options", all & SPAN(OPTION_OUTPUT, OPTION_HELP), chosen);
    option_group(out, "Input", all & LABELLED_INPUT_OPTIONS, chosen);
    option_group(out, "Method", all & SPAN(OPTION_METHOD, OPTION_NO_FORGET), chosen);
    option_group(out, "Labels and terms", all & TEXT_OPTIONS, chosen);
}

void help_overview(screen *out) {
    out->width = bw_min(out->width, HELP_WIDTH);
    screen_say(out, STYLE_BOLD, bw_text_of("Usage: "));
    screen_line(out, STYLE_PLAIN, "bagwise COMMAND [ARGUMENT...]");
    screen_newline(out);
    screen_line(out, STYLE_PLAIN,
                "Learns to label text from examples, and says how sure it is and why.");
    examples(out, "bagwise train tickets.csv -o tickets.bw\n"
                  "bagwise predict tickets.bw new.csv --annotate > routed.csv\n"
                  "bagwise explain tickets.bw --text \"my card never arrived\"");
    heading(out, "Commands");
    for (const command *const *each = commands; *each; each++)
        entry(out, (*each)->name, COMMAND_COLUMN, (*each)->summary);
    screen_newline(out);
    screen_line(out, STYLE_PLAIN,
                "An INPUT is a table (CSV, TSV, xlsx, JSON), a document, mail, a folder with one "
                "subfolder per label, an archive of such a folder, or - for standard input.");
    screen_newline(out);
    screen_line(out, STYLE_PLAIN,
                "See also: bagwise COMMAND --help, bagwise --version, man bagwise");
}
