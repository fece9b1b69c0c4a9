#include "read/table/names.h"

#include "read/answer.h"

static const struct {
    name_role role;
    const char *names;
} known[] = {
    {NAME_OURS, PREDICTED " " CONFIDENCE},
    {NAME_THE_TEXT, "text"},
    {NAME_THE_LABEL, "label"},
    {NAME_TEXT,
     "texts body message messages msg content contents description review reviews "
     "comment comments sentence sentences document doc tweet tweets utterance abstract "
     "article post sms feedback complaint narrative question query phrase paragraph "
     "transcript texte texto testo tekst nachricht beschreibung inhalt kommentar mensaje "
     "mensagem messaggio comentario commentaire descripcion descricao текст сообщение "
     "文本 内容 评论 本文 テキスト 텍스트"},
    {NAME_MAYBE_TEXT, "title subject headline summary note notes remarks details input prompt "
                      "answer response betreff titel titre titulo"},
    {NAME_LABEL, "labels class classes category categories target classification kategorie klasse "
                 "categorie categoria classe clase etiqueta etiquette rotulo метка класс категория "
                 "标签 类别 分类 ラベル カテゴリ 레이블"},
    {NAME_MAYBE_LABEL, "sentiment intent topic tag tags type kind genre polarity emotion language "
                       "lang rating stars score team department queue group priority urgency "
                       "status spam y output"},
    {NAME_METADATA, "id ids uuid guid idx index no nr number row key ref date time timestamp "
                    "datetime created updated at url link file filename path user username author "
                    "name email split fold datum fecha"},
};

/* The name's words, folded and without accents, with a space between them. */
static char *words_of(const char *name) {
    g_autofree char *decomposed = g_utf8_normalize(name, -1, G_NORMALIZE_NFKC);
    GString *words = g_string_new(NULL);
    gunichar previous = ' ';
    for (const char *at = decomposed ? decomposed : ""; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at), base = letter;
        if (letter < 0x250) /* Latin */
            g_unichar_fully_decompose(letter, FALSE, &base, 1);
        bool starts_word = !g_unichar_isalnum(previous) ||
                           (g_unichar_islower(previous) && g_unichar_isupper(letter));
        if (g_unichar_isalnum(letter)) {
            if (starts_word && words->len)
                g_string_append_c(words, ' ');
            g_string_append_unichar(words, g_unichar_tolower(base));
        }
        previous = letter;
    }
    return g_string_free(words, FALSE);
}

static char *key_of(const char *name) {
    char *key = words_of(name), *to = key;
    for (const char *at = key; *at; at++)
        if (*at != ' ')
            *to++ = *at;
    *to = '\0';
    return key;
}

static name_role role_of_word(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (word_in(word, known[i].names))
            return known[i].role;
    return NAME_UNKNOWN;
}

name_role name_role_of(const char *name, bool by_last_word) {
    enum { LONGEST_NAME = 80 };
    if (strnlen(name, LONGEST_NAME) == LONGEST_NAME)
        return NAME_UNKNOWN;
    g_autofree char *words = words_of(name);
    const char *space = strrchr(words, ' ');
    if (!space)
        return role_of_word(words);
    if (!by_last_word)
        return NAME_UNKNOWN;
    name_role role = role_of_word(space + 1);
    /* "label_text", "category name" and "Class Index" name labels. */
    *strchr(words, ' ') = '\0';
    name_role first = role_of_word(words);
    if (first == NAME_THE_LABEL || (first == NAME_LABEL && role == NAME_METADATA))
        return NAME_MAYBE_LABEL;
    switch (role) {
    case NAME_THE_TEXT:
        return NAME_TEXT;
    case NAME_THE_LABEL:
        return NAME_LABEL;
    case NAME_LABEL:
        return NAME_MAYBE_LABEL;
    case NAME_OURS:
        return NAME_UNKNOWN;
    default:
        return role;
    }
}

bool names_match(const char *one, const char *other) {
    if (strlen(one) > 4 * strlen(other) + 16 || strlen(other) > 4 * strlen(one) + 16)
        return false;
    g_autofree char *first = key_of(one), *second = key_of(other);
    return *first && strcmp(first, second) == 0;
}

bool name_is_subject(const char *name) {
    g_autofree char *words = words_of(name);
    char *last = strrchr(words, ' ');
    if (!last)
        return word_in(words, "subject title headline summary betreff titel titre objet sujet "
                              "titulo asunto assunto oggetto titolo onderwerp тема заголовок "
                              "标题 主题 件名 タイトル 제목");
    *last++ = '\0';
    /* A "product title" or a "job title" is not the text's own. */
    return (word_in(last, "subject title headline summary") &&
            word_in(words, "ticket case issue incident request email mail message review post "
                           "article question fields")) ||
           (strcmp(words, "short") == 0 && strcmp(last, "description") == 0);
}
