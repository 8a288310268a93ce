"""The wordings in which replies state an option, as patterns for `options.py`.

They are strings, which `re` compiles on first use, so that importing them costs nothing. Full-width
letters and punctuation have been made narrow before any of them is applied.
"""

_LATEX = r"\\(?:boxed|text|textbf|mathrm|mathbf|mathit)\b"
MARKUP = rf"{_LATEX}|\\[()\[\]]|</?\w{{1,8}}>|[*_`${{}}\"“”「」\\]"
_OPENERS = rf"(?:{_LATEX}|</?\w{{1,8}}>|[\s*_`$\\({{\[<>\"'“‘【「《:#=–—-]){{0,24}}+"
_CLOSERS = r"(?: (?=[)\]}]))?[*_`$\\)}\]\"'”】」]{0,8}+"
_GAP = r"[ \t*_\"']{0,6}+"
_NOUN = r"(?i:option|choice|letter|answer)|选项"
_WORD_START = r"(?<![A-Za-z0-9])"

_BEST = r"(?:final|correct|right|best|closest|strongest|true|most \w{3,14}|only (?:valid|possible|remaining))"
_ADVERB = (
    r"(?:,? (?:therefore|thus|then|indeed|still|clearly|actually|definitely|probably|(?:most )?likely"
    r"|here|also|simply|now|obviously),?){0,2}"
)
_IS = (
    rf"{_ADVERB} ?(?:'s|\bis|remains|(?:would|should|must|will|has to|seems to|appears to){_ADVERB} be)"
    rf"(?![a-z]){_ADVERB}"
)
_ABOUT = r"(?: (?:to|for|that|which|among|from|of|in|based|given)\b[^.?!\n]{1,100}?)??"
_ZH_IS = r"(?:应该|应当|应|就|仍然|仍|确实|只能|还){0,2}(?:是|为|选择|选|:)"

LEAD = (
    # Passing over most characters at once makes the search several times faster.
    r"(?=(?<![A-Za-z0-9])[A-Za-z]|[<\\#【最正我答故应所因本选,])(?:"
    # The answer is, Final answer:, the best option is, my choice would be
    rf"(?i:{_WORD_START}(?:(?:the|my|our) )?"
    rf"(?:(?:{_BEST} ){{0,2}}(?:answer(?: choice| option| letter)?|ans)"
    rf"|(?:(?:{_BEST}|false(?= statement)) ){{1,2}}(?:option|choice|letter|one|statement|response)"
    r"|(?<=my )(?:choice|pick))"
    rf"(?:{_GAP}(?:[:=]|[-–—](?= )|(?=\n))|{_ABOUT}{_GAP}{_IS}|(?= ?[(\[][a-z][)\]] ?(?:[.\n]|$)))"
    rf"|{_WORD_START}(?:the answers|{_BEST} (?:answers|options|choices)) are"
    # I choose, I'll go with
    rf"|{_WORD_START}(?:i|we)(?:'ll|'d| will| would| must| should| am|'m)?{_ADVERB} "
    r"(?:choose|pick|select|(?:(?<=would )|(?<='d ))say|go with|going with"
    r"|stick with|opt for|settle on|change my answer to)\b"
    # A line that ends "Correct answer B"; a reply that ends "which is option B"
    rf"|{_WORD_START}(?:{_BEST} |(?<![a-z] ))ans(?:wer)?(?: choice)?(?= (?-i:[A-Z])[.)]? ?(?:\n|$))"
    rf"|{_WORD_START}(?:corresponds to|matches|which is|that is|this is)"
    r"(?= [*(]{0,3}(?:option|choice) [^.\n]{1,60}[.*\s]{0,8}$)"
    r"|<answer>)"
    r"|\\boxed\b|####"
    rf"|(?:(?:最终|正确|最佳|我)的?){{0,2}}答案{_GAP}{_ZH_IS}(?:选)?|【答案】"
    rf"|(?:最终|正确|最佳|最合适|最合理|我)的?(?:选项|选择|一项){_GAP}{_ZH_IS}"
    r"|(?:故|应该|应当|应|所以|因此|我会|我|本题|最终|(?<![^\s,。;])),?选择?(?!项))"
)
CONCLUSION = (
    rf"(?i:{_WORD_START}(?:therefore|thus|hence|so|actually),?(?: it(?:'s| is| must be))?(?= )"
    rf"|{_WORD_START}it(?:'s| is| must be)(?= ))|(?:所以|因此|应该)是?"
)

LETTER = rf"{_OPENERS}(?:(?P<noun>{_NOUN}){_OPENERS})?(?P<letter>[A-Za-z])(?![A-Za-z0-9À-ɏ])"

_SUBJECT = (
    rf"{_WORD_START}(?=[A-Zocla*(\[选])(?:(?:{_NOUN}) ?)?[*(\[]{{0,4}}"
    r"(?P<letter>[A-Z]|(?<=\()[a-z]|(?<=ption )[a-z])"
    rf"(?![A-Za-z0-9]){_CLOSERS}(?: ?\([^()\n]{{1,100}}\)|, [^,.\n]{{1,100}},)?{_CLOSERS}"
)
IS_THE_ANSWER = (
    r"(?=[A-Zocla*(\[选])(?P<made>(?<=makes )|(?<=making )|(?<=leaves ))?"
    rf"{_SUBJECT}(?:(?:(?:{_IS}| seems) (?:the |my )?|(?(made)(?: as)? the |(?!)))"
    rf"(?:(?:{_BEST} ){{0,2}}answer|(?:{_BEST} ){{1,2}}(?:option|choice|one)"
    r"|(?:best|most likely|most plausible)(?=\.))\b"
    r"| ?(?:选项|项)?(?:才|就)?[是为](?:正确|最佳|最终)的?(?:答案|选项))(?![?吗])"
)
IS_CORRECT = (
    rf"{_SUBJECT}(?:{_IS} {_GAP}(?:correct|right|true)(?={_GAP}(?:[.!,;:\n]|$|because|since|as ))"
    r"| ?(?:选项|项)?也?是?(?:正确|对的|最符合)(?![?吗性]))"
)
# "A and B", "neither A nor B", "vitamin C", "statement I"
NOT_A_SUBJECT = (
    rf"(?:{_WORD_START}[A-Z]\)?(?:,? (?:and|or)|[,/、和或与])"
    r"|(?i:\b(?:n?or|neither|vitamin|statement|type|plan|point|part))) ?[*(]{0,3}\Z"
)

_REJECTED = (
    r" ?(?:is(?: not|n't| wrong| incorrect| false)|cannot|can't|does(?: not|n't)|不对|不正确|错误|是错)"
)
REJECTED = rf"[^\n]{{0,60}}?(?i:{_REJECTED}|[:.-] (?:wrong|incorrect))"
NOT_A_CHOICE = (
    # Part of a formula, an abbreviation or a compound: A = 2, e.g., D-glucose, I'm
    r" ?[=+×^<≤≥](?!/|\w{2,8}>)|[-/.'_][A-Za-z0-9]|\([a-z0-9]\)"
    rf"|{_CLOSERS}(?:\?|吗|{_REJECTED})"
)
# What follows the first of several: A or B; A, B, C
AND_ANOTHER = (
    rf"{_CLOSERS}(?:(?:,? (?:or|and|and/or)(?: also| maybe| possibly)?| ?[,;/、&+|]| ?(?:或者?|和|还是)) ?"
    rf"(?i:option )?[*(\[]{{0,3}}[A-Z]{_CLOSERS}"
    r"(?![A-Za-z0-9']| ?(?!and [A-Z]\b)(?:is|are|am|was|[a-z]{3}|[不错是]))"
    rf"| \(?[A-Z]{_CLOSERS}\.?(?:\n|$))"
)
EXPLICIT = r"(?i)[\s*_#]*(?:(?:\w+ ){0,2}answer[*_ ]*:|\\boxed|<answer>|(?:最终|正确)?答案[*_ ]*:|【答案】)"
SETTLES = r"(?i)\b(?:so|thus|therefore|hence|final|i|my)\b|所以|因此|故|最终|我"
# After "a", "A" or "I", any word but these shows an article or a pronoun.
NEXT_WORD = (
    r" {1,4}[*_\"$]{0,3}(?!(?:because|since|as|is|and|but|which|not|with|given|based|here)\b)[A-Za-z0-9]"
)
TEXT_ENDS = r"$|[.,](?!\d)(?! ?(?:or|and) )|[;!。]| \(| ?(?:because|since|as|which)\b"
AFTER_LABEL = r"[*_]{0,3}(?:[.):\]。]|, (?:because|since)| because)"

_ITEM = r"[ \t*#>•-]{0,8}+(?:\d{1,2}\. )?[*]{0,2}(?:(?i:option) |选项)?\(?"
LIST_ITEM = rf"(?m)^{_ITEM}([A-Z])[*]{{0,2}}[.):、]"
LABEL = rf"{_WORD_START}(?=[(\[A-Z])(?:[(\[] ?)?([A-Z])(?: ?[)\]]|\.|\*\*|(?<=ption [A-Z])\b)"
INTRODUCES = rf"(?:\b(?:is|be)|[是为])[:\s*]{{0,8}}\Z|\b(?:as|{_BEST}\b[^.\n]{{0,60}}):[\s*]{{0,8}}\Z"
LIST_GOES_ON = rf"[*]{{0,2}}[.):、][^\n]{{2,400}}?(?:\n{{1,2}}{_ITEM}|[ ,;] ?\(?)B[*]{{0,2}}[.):、]"
LIST_STARTS_BELOW = (
    rf"[*: ]{{0,6}}\n\s{{0,4}}"
    rf"(?:\d\. [*]{{0,2}}\w\w|{_ITEM}A[*]{{0,2}}[.):、](?s:.{{1,1000}}?)\n{_ITEM}B[*]{{0,2}}[.):、])"
)
OPENS_LIST = r"(?i:options|choices|选项)[^\n]{0,30}\s{1,8}$"

CLAUSE_END = r"[.!?;,\n。]|\b(?:but|so|then)\b"
NOT_ASSERTED = (
    r"(?i:\b(?:if|whether|unless|suppose|supposing|assume|assuming|doubt|unlikely"
    r"|not (?:think|believe|mean|make|sure|agree|say|true))\b|n't (?:think|believe|mean|make|agree|say)\b"
    r"|\b(?:wrong|incorrect|tempting|earlier|previous|first|initial|original|suggested|hinted|your|no"
    r"|another|each|every|possible|second|next|not|expert|hint|user|key"
    r"|(?!(?:it|that|here|question|problem)')\w+(?:'s|s')) ?$)"
    r"|如果|假设|假如|是否|若|不认为|(?:不|不能|错误的?|之前的?|专家的)$"
)
SECOND_HAND = r"(?i:according to [^.,\n]{1,60},? \Z)"
