#include <criterion/criterion.h>

#include "compiler/base/map.h"
#include "compiler/base/quantity.h"
#include "compiler/base/source.h"
#include "compiler/base/timestamp.h"

Test(text, decimals_print_in_their_shortest_form)
{
    static const struct {
        double number;
        const char *text;
    } cases[] = {
        {0.1, "0.1"},   {1e-5, "1e-5"},     {2.0, "2"},        {0.30000000000000004, "0.30000000000000004"},
        {1e21, "1e21"}, {-0.001, "-0.001"}, {5e-324, "5e-324"}};
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        Text text = {0};
        text_add_decimal(&text, cases[i].number);
        cr_expect_str_eq(text.data, cases[i].text);
        text_free(&text);
    }
}

Test(text, utf8_refuses_overlong_forms_surrogates_and_cut_characters)
{
    cr_expect_eq(utf8_valid_prefix("a\xC3\xA9\xF0\x9F\x98\x80", 7), 7);
    cr_expect_eq(utf8_valid_prefix("a\xC0\x80", 3), 1);
    cr_expect_eq(utf8_valid_prefix("\xED\xA0\x80", 3), 0);
    cr_expect_eq(utf8_valid_prefix("ab\xE2\x82", 4), 2);
    cr_expect_eq(utf8_valid_prefix("ab\0c", 4), 2);
}

Test(text, the_nearest_word_must_be_near)
{
    Nearest swapped = {.word = "memroy"}, far = {.word = "python"};
    const char *known[] = {"core", "memory", "storage"};
    for (size_t i = 0; i < LENGTH_OF(known); i++) {
        nearest_offer(&swapped, known[i]);
        nearest_offer(&far, known[i]);
    }
    cr_expect_str_eq(swapped.best, "memory");
    cr_expect_null(far.best);
}

Test(map, keeps_every_entry_in_order_as_it_grows)
{
    Arena arena = {0};
    Map map = {0};
    for (int i = 0; i < 1000; i++)
        map_put(&arena, &map, arena_printf(&arena, "key%d", i), arena_printf(&arena, "%d", i));
    map_put(&arena, &map, "key7", "again");
    cr_expect_eq(map.entries.count, 1000);
    cr_expect_str_eq(map.entries.items[7].value, "again");
    cr_expect_str_eq(map_get(&map, "key999"), "999");
    cr_expect_null(map_get(&map, "key1000"));
    arena_free(&arena);
}

Test(quantity, a_decimal_amount_is_exact)
{
    Quantity amount = {.unit = unit_named("GB")};
    cr_assert(fraction_of_decimal(1.1, &amount.amount));
    cr_assert(quantity_convert(amount, unit_named("MB"), &amount));
    cr_expect(amount.amount.numerator == 1100 && amount.amount.denominator == 1);
    cr_expect_not(fraction_combine((Fraction){INT64_MAX, 1}, '+', (Fraction){1, 1}, &amount.amount));
}

Test(source, columns_count_characters_after_the_byte_order_mark)
{
    Arena arena = {0};
    const char text[] = "\xEF\xBB\xBF\xC3\xA9x\r\ny";
    const Source *source = source_new(&arena, "a", text, sizeof text - 1);
    cr_expect(source_position(source, 5).line == 1 && source_position(source, 5).column == 2);
    cr_expect(source_position(source, 8).line == 2 && source_position(source, 8).column == 1);
    cr_expect_str_eq(span_text(&arena, source_line(source, 1)), "\xC3\xA9x");
    arena_free(&arena);
}

Test(timestamp, reads_zones_and_refuses_days_that_do_not_exist)
{
    double seconds;
    cr_expect_null(timestamp_parse("2027-01-01T01:30:00.5+01:30", &seconds));
    cr_expect_eq(seconds, 1798761600.5);
    cr_expect_null(timestamp_parse("2028-02-29T00:00Z", &seconds));
    cr_expect_not_null(timestamp_parse("2027-02-29T00:00Z", &seconds));
    cr_expect_not_null(timestamp_parse("2027-01-01T00:00", &seconds));
}
