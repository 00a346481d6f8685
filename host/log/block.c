#include "host/log/block.h"

#include "host/log/lines.h"
#include "lib/base/text.h"
#include "lib/format/log_sum.h"

#include <ctype.h>

/* Each try may match by chance, once in 2^32, so there are about a thousand at most. */
#define SINGLE_CHANGES_MAX 256

/* What to suppose of the doubtful lines as a whole. */
enum supposition {
    SUPPOSE_GUESSES,
    SUPPOSE_WRAPS_AT_WORDS,
    SUPPOSE_NO_NEW_KEYS,
    SUPPOSE_NO_WRAPS,
    SUPPOSE_COUNT,
};

bool block_add(struct block *block, struct block_line line)
{
    size_t size = strlen(line.text) + 1;
    if (block->line_count == BLOCK_LINES_MAX || size > sizeof block->text - block->text_bytes) {
        return false;
    }
    line.text = memcpy(block->text + block->text_bytes, line.text, size);
    line.role = line.guess;
    block->text_bytes += size;
    block->lines[block->line_count++] = line;
    return true;
}

/* Puts together the line that begins at `index`, if one does. */
static bool assemble(const struct block *block, size_t index, char text[LINE_SIZE])
{
    const struct block_line *line = &block->lines[index];
    if (line->role != ROLE_LINE) {
        return false;
    }
    size_t length = text_format(text, LINE_SIZE, "%s", line->text + line->start);
    for (line++; line < block->lines + block->line_count && line->role >= ROLE_REST; line++) {
        length += text_format(text + length, LINE_SIZE - length, line->role == ROLE_REST ? "%s" : " %s", line->text);
    }
    while (length && isblank((unsigned char)text[length - 1])) {
        text[--length] = '\0';
    }
    return true;
}

static uint32_t sum_of(const struct block *block)
{
    struct log_sum sum = {.crc = block->crc};
    char text[LINE_SIZE];
    for (size_t i = 0; i < block->line_count; i++) {
        if (assemble(block, i, text)) {
            log_sum_add(&sum, text, strlen(text));
            log_sum_add(&sum, "\n", 1);
        }
    }
    return sum.crc;
}

static void suppose(struct block *block, enum supposition supposition)
{
    for (struct block_line *line = block->lines; line < block->lines + block->line_count; line++) {
        bool dropped = supposition >= (line->guess == ROLE_LINE ? SUPPOSE_NO_NEW_KEYS : SUPPOSE_NO_WRAPS);
        line->role = dropped && !line->known ? ROLE_CHATTER : line->guess;
        if (supposition == SUPPOSE_WRAPS_AT_WORDS && line->role == ROLE_REST) {
            line->role = ROLE_NEXT_WORDS;
        }
    }
}

static bool prove_by_one_change(struct block *block, uint32_t sum)
{
    unsigned tries = 0;
    for (struct block_line *line = block->lines; line < block->lines + block->line_count; line++) {
        enum line_role supposed = line->role;
        for (line->role = 0; line->role < ROLE_COUNT; line->role++) {
            bool possible = line->role >= ROLE_REST ? line->may_follow : !line->known;
            if (line->role != supposed && possible && tries++ < SINGLE_CHANGES_MAX && sum_of(block) == sum) {
                return true;
            }
        }
        line->role = supposed;
    }
    return false;
}

bool block_prove(struct block *block, uint32_t sum, bool thoroughly)
{
    for (unsigned attempt = 0; attempt < (thoroughly ? 2 : 1) * SUPPOSE_COUNT; attempt++) {
        suppose(block, attempt % SUPPOSE_COUNT);
        if (attempt < SUPPOSE_COUNT ? sum_of(block) == sum : prove_by_one_change(block, sum)) {
            return true;
        }
    }
    suppose(block, SUPPOSE_GUESSES);
    return false;
}

void block_release(struct block *block, struct log_parser *parser)
{
    char text[LINE_SIZE];
    for (size_t i = 0; i < block->line_count && !parser->at.source->refused; i++) {
        if (assemble(block, i, text)) {
            parser->at.line_number = block->lines[i].number;
            parser_take(parser, text);
        }
    }
    block->crc = parser->at.proven ? block->crc : sum_of(block);
    block->line_count = block->text_bytes = 0;
}
