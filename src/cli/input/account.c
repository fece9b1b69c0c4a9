#include "input/account.h"

#include <stdio.h>

#include "base/json.h"
#include "output/numbers.h"
#include "output/text.h"

enum { PLACES_SHOWN = 5, INPUTS_SHOWN = 8 };

bool text_is_blank(bagwise_text text) {
    for (size_t i = 0; i < text.size; i++)
        if (!bw_is_ascii_space(text.data[i]))
            return false;
    return true;
}

bool selection_takes(selection takes, const read_record *record) {
    if (takes == TAKE_ANY)
        return true;
    if (record->unreadable)
        return false;
    bool needs_label = takes == TAKE_LABELLED || takes == TAKE_LEARNABLE;
    bool needs_text = takes == TAKE_TEXT || takes == TAKE_LEARNABLE;
    return (!needs_label || record->label_count > 0) &&
           (!needs_text || !text_is_blank(record->text));
}

bool selection_takes_all(selection takes, const read_record *records, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (records[i].unreadable || !selection_takes(takes, &records[i]))
            return false;
    return true;
}

record_place place_of(const read_record *record) {
    record_place found;
    (void)snprintf(found.text, sizeof found.text, !record->source && record->line ? "%s:%zu" : "%s",
                   record->source ? record->source : record->file, (size_t)record->line);
    return found;
}

bool record_failure(const read_record *record, bagwise_error *why) {
    blame(why, place_of(record).text);
    return false;
}

void record_finish_json(bagwise_buffer *out, const read_record *record, bool with_text) {
    out->count -= !out->failed; /* the closing brace */
    if (record->source)
        bw_json_string(out, "source", record->source);
    if (with_text)
        bw_json_text(out, "text", record->text);
    if (record->unreadable) {
        SCOPED_BUFFER reason = {0};
        options_respell(&reason, record->unreadable);
        bw_json_text(out, "unreadable", bw_buffer_text(&reason));
        out->failed |= reason.failed;
    }
    bw_json_close(out, "}\n");
}

static void skip(skipped *self, const read_record *record) {
    if (self->count++ < PLACES_SHOWN)
        bw_format(&self->places, "%s%s", self->count > 1 ? ", " : "", place_of(record).text);
}

void account_count(account *self, invocation *call, const read_record *records, size_t count) {
    self->records += count;
    for (const read_record *record = records; record < records + count; record++) {
        if (record->unreadable) {
            self->unreadable++;
            screen_relay(&call->log, STYLE_WARNING, "No text from %s: %s", place_of(record).text,
                         record->unreadable);
        } else if (selection_takes(self->takes, record)) {
            self->taken++;
        } else {
            bool lacks_label = record->label_count == 0 && self->takes != TAKE_TEXT;
            skip(lacks_label ? &self->unlabelled : &self->blank, record);
        }
    }
}

void account_count_taken(account *self, size_t count) {
    self->records += count;
    self->taken += count;
}

static void say_skipped(skipped *self, const char *lack, screen *log) {
    if (self->count > 0)
        screen_line(log, STYLE_WARNING, "Skipped %s with no %s: %s%s.",
                    counted(self->count, "record").text, lack, bw_buffer_string(&self->places),
                    and_more(self->count, PLACES_SHOWN).text);
}

static const char *input_name(const char *path) {
    return !path || strcmp(path, "-") == 0 ? "standard input" : path;
}

static void say_read(const account *self, const reader *input, screen *log) {
    size_t count = 0;
    const read_layout *layouts = reader_layouts(input, &count);
    phrase documents = counted(self->taken, self->noun);
    if (count == 1) {
        screen_relay(log, STYLE_PLAIN, "Read %s from %s (%s).", documents.text,
                     input_name(layouts->path), layouts->description);
        return;
    }
    screen_line(log, STYLE_PLAIN, "Read %s from %s:", documents.text, counted(count, "input").text);
    for (size_t i = 0; i < bw_min(count, INPUTS_SHOWN); i++)
        screen_relay(log, STYLE_PLAIN, "  %s (%s)", input_name(layouts[i].path),
                     layouts[i].description);
    if (count > INPUTS_SHOWN)
        screen_line(log, STYLE_PLAIN, "  and %s more", grouped(count - INPUTS_SHOWN).text);
}

static void say_doubts(const reader *input, screen *log) {
    size_t count = 0;
    const read_layout *layouts = reader_layouts(input, &count);
    for (size_t i = 0; i < count; i++)
        if (layouts[i].doubt)
            screen_relay(log, STYLE_WARNING, "Each line of %s was a document, but %s.",
                         input_name(layouts[i].path), layouts[i].doubt);
}

static void say_omissions(reader *input, screen *log) {
    size_t count = 0;
    const read_omission *omissions = reader_omissions(input, &count);
    for (size_t i = 0; i < count; i++)
        screen_relay(log, STYLE_PLAIN, "%s %s %s: %s.", omissions[i].action,
                     grouped(omissions[i].count).text, omissions[i].what, omissions[i].places);
}

static bool refuse_empty(const account *self, invocation *call) {
    const char *cause = "it holds no records; check that it is the right file";
    if (self->unlabelled.count > 0)
        cause = "labels are missing; give --label-column or --label";
    else if (self->blank.count > 0)
        cause = "every text is empty; give --text-column";
    else if (self->unreadable > 0)
        cause = "no file gave any text; check the files' kind, or give --format";
    const char *name = input_name(self->path_count > 0 ? self->paths[0] : NULL);
    return FAIL(&call->why, "%s%s: no documents to use: %s", self->is_argument ? "--text" : name,
                self->path_count > 1 ? " and the other inputs" : "", cause);
}

bool account_conclude(account *self, invocation *call, reader *input) {
    /* Records that all lack their label or their text were meant to be read in another way. */
    bool misread = self->unlabelled.count > 0 || self->blank.count > 0;
    if (self->taken == 0 && self->takes != TAKE_ANY && (!self->may_be_empty || misread)) {
        say_omissions(input, &call->log);
        return refuse_empty(self, call);
    }
    /* A filter in a pipe has nothing to say about its input. */
    if (!self->is_argument && (self->path_count > 0 || self->takes != TAKE_ANY))
        say_read(self, input, &call->log);
    say_omissions(input, &call->log);
    say_doubts(input, &call->log);
    say_skipped(&self->unlabelled, "label", &call->log);
    say_skipped(&self->blank, "text", &call->log);
    if (self->unreadable > 0)
        screen_line(&call->log, STYLE_WARNING, "%s gave no text.",
                    counted(self->unreadable, "file").text);
    return true;
}

void account_free(account *self) {
    bagwise_buffer_release(&self->unlabelled.places);
    bagwise_buffer_release(&self->blank.places);
}
