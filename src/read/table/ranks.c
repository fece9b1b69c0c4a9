#include "read/table/ranks.h"

enum { LONGEST_LABEL = 100 }; /* in bytes, on average */

bool column_repeats(const column *candidate) {
    enum { FEW_ROWS = 12 };
    const column_profile *profile = &candidate->profile;
    return profile->filled < FEW_ROWS ? profile->distinct < profile->filled
                                      : 3 * profile->distinct <= 2 * profile->filled;
}

static bool is_label_name(name_role role) {
    return role >= NAME_MAYBE_LABEL && role <= NAME_THE_LABEL;
}

int rank_as_text(const lineup *self, const column *candidate) {
    const column_profile *profile = &candidate->profile;
    if (candidate->role == NAME_THE_TEXT)
        return TEXT_ITSELF;
    if (candidate->role == NAME_TEXT && !profile->filled)
        return profile->rows ? TEXT_BLANK : TEXT_BY_NAME;
    if (candidate->role == NAME_OURS || (profile->rows && !profile->filled))
        return 0;
    /* Under a text's name, a run of numbers is a text of codes. */
    size_t numbers = candidate->role == NAME_TEXT && profile->words >= 3 ? 0 : profile->numbers;
    if (2 * (numbers + profile->dates) > profile->filled || candidate->role == NAME_LABEL ||
        candidate->role == NAME_THE_LABEL)
        return self->named && self->width > 1 ? 0 : TEXT_LAST_RESORT;
    bool few_values = profile->filled && 20 * profile->distinct <= profile->filled;
    /* A few stock phrases under "Comments" must compete with what else there is. */
    if (candidate->role == NAME_TEXT && 2 * profile->filled > profile->rows)
        return few_values ? TEXT_BY_CONTENT : TEXT_BY_NAME;
    /* Classes may have long names, but then there are very few of them. */
    if (candidate->role != NAME_MAYBE_TEXT && few_values && profile->bytes <= LONGEST_LABEL)
        return TEXT_UNLIKELY;
    bool wordy = profile->words > 5;
    if (!wordy && (column_repeats(candidate) || is_label_name(candidate->role) ||
                   candidate->role == NAME_METADATA || 2 * profile->codes > profile->filled))
        return TEXT_UNLIKELY;
    return TEXT_BY_CONTENT;
}

int rank_as_body(const lineup *self, const column *candidate) {
    return candidate->is_subject ? 0 : rank_as_text(self, candidate);
}

/* Dates, prices and confidences, many of which may be whole; but not ratings in half stars. */
static bool is_measure(const column *candidate) {
    enum { MOST_GRADES = 11 };
    const column_profile *profile = &candidate->profile;
    if (profile->distinct > MOST_GRADES && profile->numbers == profile->filled)
        return 10 * profile->fractions > profile->filled;
    bool graded = is_label_name(candidate->role) && profile->distinct <= MOST_GRADES &&
                  column_repeats(candidate);
    return 2 * (profile->dates + (graded ? 0 : profile->fractions)) > profile->filled;
}

int rank_as_label(const lineup *self, const column *candidate) {
    enum { FEW_NUMBERS = 4, FEW_WORDS = 30, MOST_WORDS = 4 };
    const column_profile *profile = &candidate->profile;
    if (candidate->role == NAME_THE_LABEL)
        return LABEL_ITSELF;
    if (candidate->holds_classes)
        return LABEL_BY_MODEL;
    /* A seldom used field, such as a tracker's "Labels", does not win by its name alone. */
    if (candidate->role == NAME_LABEL && (profile->filled || !self->complete))
        return 2 * profile->filled >= profile->rows ? LABEL_BY_NAME : LABEL_BY_CONTENT;
    if (candidate->role == NAME_OURS || !profile->filled || profile->bytes > LONGEST_LABEL ||
        is_measure(candidate))
        return 0;
    if (candidate->role == NAME_METADATA || candidate->role >= NAME_TEXT)
        return column_repeats(candidate) ? LABEL_LAST_RESORT : 0;
    /* One value throughout says nothing, unless the table is sorted and other values follow. */
    if (profile->distinct == 1 && self->complete && profile->rows > 1)
        return is_label_name(candidate->role) ? LABEL_UNREPEATED : LABEL_LAST_RESORT;
    if (is_label_name(candidate->role) ||
        (column_repeats(candidate) && 10 * profile->filled > profile->rows))
        return LABEL_BY_CONTENT;
    if (candidate->role == NAME_MAYBE_TEXT || profile->words > MOST_WORDS)
        return 0;
    /* Among very many classes, few come twice in a sample; but ids never do. */
    if (self->width == 2 && 10 * profile->distinct <= 9 * profile->filled)
        return LABEL_UNREPEATED;
    if (profile->numbers + profile->codes == profile->filled)
        return profile->filled <= FEW_NUMBERS && (*candidate->name || !self->named)
                   ? LABEL_LAST_RESORT
                   : 0;
    return profile->filled <= FEW_WORDS || profile->distinct < profile->filled ? LABEL_UNREPEATED
                                                                               : 0;
}

double column_bulk(const column *candidate) {
    const column_profile *profile = &candidate->profile;
    return profile->words * (double)profile->filled / (double)MAX(profile->rows, 1);
}

/* Of two equally wordy columns, the more varied is more like text. */
static bool is_wordier(const column *one, const column *other) {
    return column_bulk(one) == column_bulk(other) ? one->profile.distinct >= other->profile.distinct
                                                  : column_bulk(one) > column_bulk(other);
}

contest hold_contest(const lineup *self, ranking *rank_of) {
    contest result = {0, NO_COLUMN, NO_COLUMN};
    for (size_t i = 0; i < self->width; i++) {
        const column *each = &self->all[i];
        int rank = each->taken ? 0 : rank_of(self, each);
        if (rank > result.rank) {
            result = (contest){rank, i, NO_COLUMN};
        } else if (rank && rank == result.rank) {
            if (is_wordier(each, &self->all[result.best])) {
                result.second = result.best;
                result.best = i;
            } else if (result.second == NO_COLUMN || is_wordier(each, &self->all[result.second])) {
                result.second = i;
            }
        }
    }
    return result;
}
