#include "text/analyzer.h"

/* Function words only. Negations stay, and so do the pieces that contractions break into ("don",
 * "won", "t"), since they carry the negation. */
const char bw_english_stop_words[] =
    "a\nabout\nabove\nacross\nafter\nagain\nall\nalong\nalso\nam\namong\nan\nand\nany\nare\n"
    "around\nas\nat\nbe\nbecause\nbeen\nbefore\nbeing\nbelow\nbetween\nboth\nbut\nby\ncan\ncould\n"
    "d\ndid\ndo\ndoes\ndoing\nduring\neach\neither\nfor\nfrom\nhad\nhas\nhave\nhaving\nhe\nher\n"
    "here\nhers\nherself\nhim\nhimself\nhis\nhow\ni\nif\nin\ninto\nis\nit\nits\nitself\nll\nm\n"
    "may\nme\nmight\nmine\nmust\nmy\nmyself\nof\non\nonce\nonto\nor\nother\nour\nours\nourselves\n"
    "own\nre\ns\nshall\nshe\nshould\nsince\nso\nsome\nsuch\nthan\nthat\nthe\ntheir\ntheirs\nthem\n"
    "themselves\nthen\nthere\nthese\nthey\nthis\nthose\nthough\nthrough\nthus\nto\ntoward\n"
    "towards\nuntil\nupon\nus\nve\nvia\nwas\nwe\nwere\nwhat\nwhen\nwhere\nwhether\nwhich\nwhile\n"
    "who\nwhom\nwhose\nwhy\nwill\nwith\nwithin\nwould\nyou\nyour\nyours\nyourself\nyourselves\n";
