// The rule language, which docs/rules.md describes. Patterns, guards and replacements share one
// form of expression, and their readers refuse what does not belong.
grammar Rules;

file : definition* EOF ;

definition
  : 'rule' title ':' pattern=expression ('if' guards+=term ((',' | 'and') guards+=term)*)?
    '=>' replacement=expression
  ;

title : (ID | NUMBER | '-' | '_' | 'rule' | 'if' | 'and' | 'true' | 'false')+ ;

expression : sum ('|>' steps+=term)* ;

sum : product (operators+=('+' | '-') product)* ;

product : factor (operators+=('*' | '/') factor)* ;

factor : minus='-'? (label=ID ':')? atom ;

atom
  : term
  | NUMBER
  | STRING
  | flag=('true' | 'false')
  | running='_'
  | rest='...'
  | list='[' (expression (',' expression)*)? ']'
  | group='(' expression ')'
  ;

term : ID ('|' ID)* arguments? ;

arguments : '(' (argument (',' argument)*)? ')' ;

argument : (key=ID '=')? expression ;

NUMBER : ([0-9]+ ('.' [0-9]*)? | '.' [0-9]+) ([eE] [+-]? [0-9]+)? | 'inf' ;
ID : [\p{L}_] [\p{L}\p{M}\p{Nd}_]* ;
STRING : '"' ~["\\\n]* '"' ;
COMMENT : '#' ~'\n'* -> skip ;
SPACE : [\p{White_Space}\uFEFF\u200B]+ -> skip ;
STRAY : . ;
