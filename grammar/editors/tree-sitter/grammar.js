// jsl for tree-sitter. It follows grammar/parser.y, and tests/tree-sitter holds it to the same trees.
// It takes some programs that jsl refuses, since finding mistakes is the language server's work.

const RESERVED = ['as', 'exclusive', 'shared', 'where', 'by', 'and', 'or', 'not', 'true', 'false'];
const COMPARATOR = choice('==', '!=', '<', '<=', '>', '>=');
const BINDS = { or: 1, and: 2, not: 3, comparison: 4, sum: 5, product: 6, sign: 7 };

/** @type {(rule: RuleOrLiteral, separator?: string) => Rule} */
const separated = (rule, separator = ',') => seq(rule, repeat(seq(separator, rule)));

/** @type {(rule: RuleOrLiteral) => Rule} */
const items = rule => optional(seq(separated(rule), optional(',')));

/** @type {(binding: number, operand: Rule, operator: RuleOrLiteral) => Rule} */
const infix = (binding, operand, operator) =>
  prec.left(binding, seq(field('left', operand), field('operator', operator), field('right', operand)));

/** @type {($: GrammarSymbols<string>) => Rule} */
const statements = $ => seq(repeat(seq(optional($._statement), choice($._newline, ';'))), optional($._statement));

/** @type {($: GrammarSymbols<string>) => Rule} */
const qualifiers = $ => seq(repeat($._modifier), optional(seq($._phrase, repeat($._modifier))));

module.exports = grammar({
  name: 'jsl',

  // A keyword is a name wherever the grammar has no use for the keyword.
  word: $ => $.name,

  extras: $ => [/[ \t\r]/, /\\[ \t]*\r?\n/, $._newline_in_brackets, $.comment],

  // In the order of scanner.c.
  externals: $ => [
    $._newline,
    $._newline_in_brackets,
    '(',
    ')',
    '[',
    ']',
    $._call_open,
    $._insert_open,
    $._list_for,
    $._list_if,
    $.bare_text,
    $._word_end,
    $._opening_tag,
    $.shebang,
    $.heredoc_body,
    $._closing_tag,
    $._after_dots,
    $._recovering,
  ],

  // Only the `=` that follows tells the key `a.b` from the field `a.b`.
  conflicts: $ => [[$.key, $._postfix], [$.key, $.boolean]],

  inline: $ => [$._label, $._head],

  rules: {
    source_file: statements,

    block: $ => seq('{', statements($), '}'),

    _statement: $ => choice(
      $.statement, $.alternatives, $.assignment, $.run, $.let, $.param, $.template, $.call_statement, $.if,
      $.job, $.batch, $.use, $.after,
    ),

    // ---- Types and settings ----

    statement: $ => seq(
      choice($._header, $._via), optional(choice(field('body', $.block), field('document', $.heredoc))),
    ),

    alternatives: $ => seq(
      alias($._first_alternative, $.statement), repeat1(seq('or', alias($._alternative, $.statement))),
    ),

    _first_alternative: $ => seq(choice($._header, $._via), field('body', $.block)),

    _alternative: $ => seq($._header, field('body', $.block)),

    _head: $ => field('head', alias($.name, $.head)),

    _header: $ => choice($._head, seq($._opened, qualifiers($))),

    _via: $ => seq('via', field('name', $.name), field('value', $._label), qualifiers($)),

    _opened: $ => choice(
      seq($._head, separated(field('argument', $._expression))),
      seq($._head, field('argument', $.name), field('argument', $.string)),
      seq($._head, $._modifier),
    ),

    _phrase: $ => seq(field('phrase', alias($.name, $.phrase)), optional(field('phrase_value', $._expression))),

    _modifier: $ => choice(
      seq('as', field('label', $._label)),
      field('sharing', $.sharing),
      seq('where', separated(field('test', $.test), 'and')),
    ),

    sharing: _ => choice('exclusive', 'shared'),

    test: $ => seq(field('left', $._label), field('operator', COMPARATOR), field('right', $._sum)),

    assignment: $ => seq($._head, field('key', $.key), '=', field('value', $._expression)),

    key: $ => seq(choice($._label, alias(choice(...RESERVED), $.name)), repeat(seq('.', $._label))),

    _label: $ => choice($.name, $.string),

    heredoc: $ => seq(
      '<<', alias($._opening_tag, $.heredoc_tag), $._newline,
      optional(seq(field('shebang', $.shebang), $._newline)),
      optional($.heredoc_body),
      alias($._closing_tag, $.heredoc_tag),
    ),

    // ---- Statements with a keyword ----

    run: $ => seq('run', repeat(seq(field('argument', $.word), $._word_end))),

    word: $ => repeat1(choice($.bare_text, $.string, $.insertion)),

    let: $ => seq('let', field('name', $.name), '=', field('value', $._expression)),

    param: $ => seq('param', field('name', $.name), '=', field('value', $._expression)),

    template: $ => seq(
      'template', field('name', $.name), '(', items(field('argument', $.parameter)), ')', field('body', $.block),
    ),

    parameter: $ => seq(field('name', $.name), optional(seq('=', field('value', $._expression)))),

    call_statement: $ => field('value', $.call),

    if: $ => seq(
      'if', field('value', $._expression), field('body', $.block),
      optional(seq('else', field('otherwise', choice($.block, $.if)))),
    ),

    job: $ => seq('job', $._job),

    batch: $ => seq('batch', $._job),

    _job: $ => seq(
      field('name', $.name), optional(seq('for', separated(field('argument', $.variable)))), field('body', $.block),
    ),

    variable: $ => seq(field('name', $.name), 'in', field('value', $._expression)),

    use: $ => seq('use', field('key', $.key)),

    after: $ => seq(
      'after', optional(field('name', $.name)), separated(field('argument', choice($._label, $.call, $.member))),
    ),

    member: $ => seq($.name, '.', $.number),

    // ---- Expressions, from the loosest to the tightest ----

    _expression: $ => choice($.binary, $.unary, $.range, $._sum),

    binary: $ => choice(
      infix(BINDS.or, $._expression, 'or'),
      infix(BINDS.and, $._expression, 'and'),
      infix(BINDS.comparison, $._expression, COMPARATOR),
    ),

    unary: $ => prec(BINDS.not, seq('not', $._expression)),

    // In `2.. n` the name is the range's end, not a word that follows an open range.
    range: $ => prec.right(seq(
      field('start', $._sum), '..', optional(choice(field('end', $._sum), $._after_dots)),
      optional(seq('by', optional(choice('+', '*', '^')), field('step', $._sum))),
    )),

    _sum: $ => choice(alias($._arithmetic, $.binary), alias($._negative, $.unary), $._postfix),

    _arithmetic: $ => choice(
      infix(BINDS.sum, $._sum, choice('+', '-')),
      infix(BINDS.product, $._sum, choice('*', '/', '%')),
    ),

    _negative: $ => prec(BINDS.sign, seq('-', $._sum)),

    _postfix: $ => choice(
      $._label, $.number, $.boolean, $.index, $.field, $.call, $.parentheses, $.list, $.comprehension,
    ),

    index: $ => seq($._postfix, '[', $._expression, ']'),

    field: $ => seq($._postfix, '.', field('field', $._label)),

    call: $ => seq(
      field('name', $.name), alias($._call_open, '('), items(choice($._expression, $.named_argument)), ')',
    ),

    named_argument: $ => seq(field('name', $.name), '=', field('value', $._expression)),

    parentheses: $ => seq('(', $._expression, ')'),

    list: $ => seq('[', items($._expression), ']'),

    comprehension: $ => seq(
      '[', $._expression, repeat1(seq(alias($._list_for, 'for'), separated($.variable))),
      optional(seq(alias($._list_if, 'if'), $._expression)), ']',
    ),

    string: $ => choice(
      seq('"', repeat(choice($._string_text, $.escape, $.insertion)), token.immediate('"')),
      /'[^'\n]*'/,
    ),

    _string_text: _ => token.immediate(prec(1, /[^"\\\n]+/)),

    escape: _ => token.immediate(/\\(u\{[0-9A-Fa-f]+\}|[^(\r\n])/),

    insertion: $ => seq(alias($._insert_open, '\\('), $._expression, ')'),

    boolean: _ => choice('true', 'false'),

    // With any unit, or a clock time.
    number: _ => token(choice(
      /[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?([A-Za-z_]([A-Za-z0-9_]|\.[0-9])*)?/,
      /([0-9]+-)?[0-9]+(:[0-9]+)+/,
    )),

    name: _ => /[A-Za-z_]([A-Za-z0-9_]|-[A-Za-z])*/,

    comment: _ => /#[^\r\n]*/,
  },
});
