/* Prints each mutant of the model's table of fields: its option, its field and its class. */
#include "tests/model/config/fields.h"

#include <stdio.h>

#define REGISTER_BITS 64U

int main(void)
{
    static const char *const ways[] = {"stuck0", "stuck1", "flip"};
    for (const struct record_field *field = record_fields; field < record_fields + record_field_count; field++) {
        for (unsigned bit = 0; bit < REGISTER_BITS; bit++) {
            for (size_t way = 0; way < COUNT_OF(ways) && (field->bits & BIT(bit)); way++) {
                printf("%s:%u:%s %s %s\n", register_names[field->reg], bit, ways[way], field->name,
                       field_class_names[field->class]);
            }
        }
    }
    return ferror(stdout);
}
