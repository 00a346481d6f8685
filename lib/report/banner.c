#include "lib/report/banner.h"

#include "lib/base/bits.h"
#include "lib/base/text.h"

#define LETTER_COLUMNS 5U
#define LETTER_PITCH   7U

static const char letters[] = "ADEFILNOPRSTU";
static const char *const font[BANNER_ROWS - 2] = {
    " ###   ####   #####  #####  #####  #      #   #   ###   ####   ####    ####  #####  #   #",
    "#   #  #   #  #      #        #    #      ##  #  #   #  #   #  #   #  #        #    #   #",
    "#####  #   #  ####   ####     #    #      # # #  #   #  ####   ####    ###     #    #   #",
    "#   #  #   #  #      #        #    #      #  ##  #   #  #      #  #       #    #    #   #",
    "#   #  ####   #####  #      #####  #####  #   #   ###   #      #   #  ####     #     ### ",
};

static bool is_inked(char letter, unsigned row, size_t column)
{
    size_t index = 0;
    while (letters[index] && letters[index] != letter) {
        index++;
    }
    return letters[index] && row >= 1 && row <= COUNT_OF(font) && column < LETTER_COLUMNS &&
           font[row - 1][index * LETTER_PITCH + column] != ' ';
}

void banner_print_row(const struct out *out, const char *word, unsigned row, size_t columns)
{
    size_t dots = text_length(word) * LETTER_PITCH - (LETTER_PITCH - LETTER_COLUMNS);
    size_t scale = 2 * dots <= columns ? 2 : 1;
    size_t margin = (columns - min_u64(dots * scale, columns)) / 2;
    for (size_t column = 0; column < columns; column++) {
        size_t dot = column < margin ? dots : (column - margin) / scale;
        out_text(out, dot < dots && is_inked(word[dot / LETTER_PITCH], row, dot % LETTER_PITCH) ? "#" : " ");
    }
}
