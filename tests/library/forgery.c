#include "forgery.h"

#include "model/format/format.h"

#include <string.h>

static size_t column_size(size_t count, size_t width) {
    return 8 + (count * width + 15) / 8 * 8;
}

bool forgery_read(forgery *parts, bagwise_text file) {
    if (file.size <= FORGERY_HEADER || file.size % 8)
        return false;
    memcpy(parts->header, file.data, FORGERY_HEADER);
    parts->count = 0;
    for (size_t at = FORGERY_HEADER; at < file.size;) {
        uint64_t head;
        memcpy(&head, file.data + at, sizeof head);
        size_t count = head >> 8, width = head & 0xFF;
        if (parts->count == FORGERY_COLUMNS || count >= FORGERY_VALUES || width > 8 ||
            column_size(count, width) > file.size - at)
            return false;
        forged_column *column = &parts->columns[parts->count++];
        column->count = count;
        for (size_t i = 0; i < count; i++) {
            column->values[i] = 0;
            memcpy(&column->values[i], file.data + at + 8 + i * width, width);
        }
        at += column_size(count, width);
    }
    return true;
}

size_t forgery_write(const forgery *parts, char *file, size_t room) {
    size_t at = FORGERY_HEADER;
    for (size_t c = 0; c < parts->count; c++) {
        const forged_column *column = &parts->columns[c];
        size_t width = 1;
        for (size_t i = 0; i < column->count; i++)
            while (width < 8 && column->values[i] >> 8 * width)
                width++;
        if (at + column_size(column->count, width) > room)
            return 0;
        uint64_t head = column->count << 8 | width;
        memset(file + at, 0, column_size(column->count, width));
        memcpy(file + at, &head, sizeof head);
        for (size_t i = 0; i < column->count; i++)
            memcpy(file + at + 8 + i * width, &column->values[i], width);
        at += column_size(column->count, width);
    }
    memcpy(file, parts->header, FORGERY_HEADER);
    forgery_seal(file, at);
    return at;
}

void forgery_seal(char *file, size_t size) {
    memcpy(file + offsetof(bw_header, size), &size, sizeof size);
    uint64_t checksum = bw_checksum((bagwise_text){file, size});
    memcpy(file + offsetof(bw_header, checksum), &checksum, sizeof checksum);
}
