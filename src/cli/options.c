#include "options.h"

#include <stddef.h>

#define OPTION(name, value, help)                                                                  \
    { name, value, help, 0 }

/* The shells' completions read a value's choices from its name here: lower-case words between bars.
 * help.c has the wording that depends on the command. */
const option_spec option_specs[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", "FILE", "Where to write the result", 'o'},
    [OPTION_TEXT] = OPTION("text", "TEXT", "One document, in place of any INPUT"),
    [OPTION_TOP] = OPTION("top", "K|all", NULL),
    [OPTION_TERMS] = OPTION("terms", "N|all", "How many terms the table lists (20)"),
    [OPTION_MIN_CONFIDENCE] =
        OPTION("min-confidence", "P", "Give no label below P, or when no term is known"),
    [OPTION_PRECISION] =
        OPTION("precision", "P", "The same, so that the share P of labels is right"),
    [OPTION_ANNOTATE] = OPTION("annotate", NULL, "Write the input back with the answers added"),
    [OPTION_FOLDS] = OPTION("folds", "N", "How many parts to hold out in turn (10)"),
    [OPTION_BY_TERM] = OPTION("by-term", NULL, "Only each term's count, documents and IDF"),
    [OPTION_NO_TEXT] = OPTION("no-text", NULL, "Quote no documents"),
    [OPTION_JSON] = OPTION("json", NULL, "Print one JSON object per line"),
    [OPTION_THREADS] = OPTION("threads", "N", "Use up to N threads (all usable cores)"),
    [OPTION_QUIET] = {"quiet", NULL, "Print no summary or progress, only errors", 'q'},
    [OPTION_HELP] = {"help", NULL, "Show this help", 'h'},

    [OPTION_FORMAT] = OPTION("format", "csv|tsv|jsonl|xlsx|fasttext|lines|document|mail|mbox",
                             "Read as this, whatever the name and content"),
    [OPTION_TEXT_COLUMN] = OPTION("text-column", "A,B", "The text's columns, by name or number"),
    [OPTION_LABEL_COLUMN] = OPTION("label-column", "C", "The label's column, by name or number"),
    [OPTION_HEADER] = OPTION("header", NULL, "The first row names the columns"),
    [OPTION_NO_HEADER] = OPTION("no-header", NULL, "The first row is a document"),
    [OPTION_DELIMITER] = OPTION("delimiter", "CHAR", "What separates a table's cells"),
    [OPTION_ENCODING] = OPTION("encoding", "NAME", "The input's encoding, such as shift_jis"),
    [OPTION_SHEET] = OPTION("sheet", "NAME", "Which sheet of a workbook to read"),
    [OPTION_SPLIT] = OPTION("split", "sentences|paragraphs", "Treat each part as a document"),
    [OPTION_LABEL_SEPARATOR] =
        OPTION("label-separator", "TEXT", "What stands between several labels in a cell"),
    [OPTION_LABEL] = OPTION("label", "NAME", "Give every document this label"),

    [OPTION_METHOD] = OPTION("method", "auto|multinomial|complement|bernoulli",
                             "A tuned blend (auto), or a textbook method"),
    [OPTION_WEIGHT] = OPTION("weight", "count|binary|tfidf", "A term's value (count)"),
    [OPTION_ALPHA] = OPTION("alpha", "A", "Smoothing, for a textbook method (1)"),
    [OPTION_UNSEEN] = OPTION("unseen", "ignore|smooth", "What multinomial does with new words"),
    [OPTION_PRIOR] = OPTION("prior", "data|uniform", "Whether larger classes are likelier (data)"),
    [OPTION_NO_FORGET] = OPTION("no-forget", NULL, "Save 8 bytes a document, and give up forget"),

    [OPTION_KEEP_LABEL_CASE] = OPTION("keep-label-case", NULL, "Keep Spam and spam apart"),
    [OPTION_NGRAMS] = OPTION("ngrams", "N", "Use runs of up to N tokens as terms"),
    [OPTION_TOKENS] = OPTION("tokens", "words|whitespace", "How to split text (words)"),
    [OPTION_KEEP_CASE] = OPTION("keep-case", NULL, "Tell upper from lower case in text"),
    [OPTION_STOP_WORDS] = OPTION("stop-words", "english|FILE", "Words to leave out"),
    [OPTION_STEM] = OPTION("stem", "LANGUAGE", "Cut words to their stems"),
    [OPTION_VOCABULARY] = OPTION("vocabulary", "FILE", "Use only the terms on this file's lines"),
    [OPTION_MIN_DF] = OPTION("min-df", "N", "Use only terms found in N documents or more"),
    [OPTION_MAX_DF] = OPTION("max-df", "SHARE", "Use no term found in more of the documents"),
    [OPTION_MAX_TERMS] = OPTION("max-terms", "N", "Use at most N terms"),
};
