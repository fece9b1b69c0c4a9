#include "help.h"

#include <stdio.h>

#include "output/numbers.h"

enum { HELP_WIDTH = 80, COMMAND_COLUMN = 13, OPTION_COLUMN = 30 };

const char help_purpose[] = "Learns to label text from examples, and says how sure it is and why.";
const char help_inputs[] =
    "An INPUT is a table (CSV, TSV, xlsx, JSON), a document, mail, a folder with one subfolder per "
    "label, an archive of such a folder, or - for standard input.";

const option_group option_groups[OPTION_GROUPS] = {{"Options", SPAN(OPTION_OUTPUT, OPTION_HELP)},
                                                   {"Input", LABELLED_INPUT_OPTIONS},
                                                   {"Method", TOPIC(BAGWISE_TOPIC_METHOD) |
                                                                  TOPIC(BAGWISE_TOPIC_FILE) |
                                                                  ENCODER_OPTION | TAGS_OPTION},
                                                   {"Labels and terms", TEXT_OPTIONS}};

bool help_next_option(const command *chosen, option_set options, option_id *id, option_spec *spec) {
    while (*id < option_count()) {
        *spec = option_spec_of((*id)++);
        if (spec->bit == ONLY(OPTION_TOP) && chosen && chosen->top)
            (void)snprintf(spec->help, sizeof spec->help, "%s", chosen->top);
        if (spec->bit & options)
            return true;
    }
    return false;
}

static void heading(screen *out, const char *title) {
    screen_newline(out);
    screen_line(out, STYLE_BOLD, "%s:", title);
}

/* A name, and what it means from `column` on. */
static void entry(screen *out, const char *name, size_t column, const char *meaning) {
    bw_format(&out->text, "  %s", name);
    out->column = strlen(name) + 2;
    column = bw_min(column, out->width / 2);
    if (out->column + 2 > column)
        screen_newline(out);
    screen_indent(out, column);
    screen_line(out, STYLE_PLAIN, "%s", meaning);
}

static void examples(screen *out, const char *lines) {
    heading(out, "Examples");
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        bw_format(&out->text, "  %.*s\n", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void list_options(screen *out, const command *chosen, option_group group) {
    option_set options = command_options(chosen) & group.options;
    if (options)
        heading(out, group.title);
    option_spec spec;
    for (option_id id = 0; help_next_option(chosen, options, &id, &spec);) {
        phrase name =
            phrase_of("%s--%s%s%s", spec.letter ? phrase_of("-%c, ", spec.letter).text : "",
                      spec.name, spec.value ? " " : "", spec.value ? spec.value : "");
        entry(out, name.text, OPTION_COLUMN, spec.help);
    }
}

void help_command(screen *out, const command *chosen) {
    out->width = bw_min(out->width, HELP_WIDTH);
    screen_say(out, STYLE_BOLD, "Usage: ");
    screen_line(out, STYLE_PLAIN, "bagwise %s %s [OPTION...]", chosen->name, chosen->usage);
    screen_newline(out);
    screen_line(out, STYLE_PLAIN, "%s", chosen->about);
    examples(out, chosen->examples);
    for (size_t i = 0; i < OPTION_GROUPS; i++)
        list_options(out, chosen, option_groups[i]);
}

void help_overview(screen *out) {
    out->width = bw_min(out->width, HELP_WIDTH);
    screen_say(out, STYLE_BOLD, "Usage: ");
    screen_line(out, STYLE_PLAIN, "bagwise COMMAND [ARGUMENT...]");
    screen_newline(out);
    screen_line(out, STYLE_PLAIN, "%s", help_purpose);
    examples(out, "bagwise train tickets.csv -o tickets.bw\n"
                  "bagwise predict tickets.bw new.csv --annotate -o routed.csv\n"
                  "bagwise explain tickets.bw --text \"my card never arrived\"");
    for (size_t i = 0; commands[i]; i++) {
        if (i == 0 || i == common_command_count)
            heading(out, i == 0 ? "Commands" : "More commands");
        entry(out, commands[i]->name, COMMAND_COLUMN, commands[i]->summary);
    }
    screen_newline(out);
    screen_line(out, STYLE_PLAIN, "%s", help_inputs);
    screen_newline(out);
    screen_line(out, STYLE_PLAIN,
                "See also: bagwise COMMAND --help, bagwise --version, man bagwise");
}
