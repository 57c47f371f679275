# Goes before the filter of every assertion, so that a result which lacks something cannot pass.

# Plain jq finds all() true of an empty list. For "none", write any(...) | not.
def all(items; condition): [items | condition | not] | length > 0 and (any | not);
def all(condition): all(.[]; condition);
def all: all(.[]; .);

# Plain jq puts null, and so a missing key, below every number. These are the functions behind <, <=, > and >=.
def less(a; b): a < b;
def at_most(a; b): a <= b;
def _less(a; b): a as $a | b as $b | $a != null and less($a; $b);
def _lesseq(a; b): a as $a | b as $b | $a != null and at_most($a; $b);
def _greater(a; b): _less(b; a);
def _greatereq(a; b): _lesseq(b; a);
