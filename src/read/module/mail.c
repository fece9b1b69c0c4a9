#include "read/module/mail.h"

static const mail_module symbols = {MAIL_SYMBOLS(BW_ADDRESS_OF)};

BW_MODULE(symbols);
