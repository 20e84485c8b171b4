// The text IR, which docs/ir.md describes. No rule recurses except through brackets, whose depth
// is checked before parsing.
grammar Ir;

graph
  : 'graph' name '(' (input (',' input)* ','?)? ')' '->' '(' outputs+=name (',' outputs+=name)* ','? ')'
    (setting=ID '=' precision=STRING)? '{' statement* '}' EOF
  ;

input : name ':' type ;

type : element=ID '[' (axis (',' axis)*)? ']' ;

axis : ragged='*' | size ;

statement : parameter | table | init | assignment | control | check ;

parameter : trainable='trainable'? 'param' name ':' type '=' (elements | generator) device? ;

elements : scalar | '[' (elements (',' elements)* ','?)? ']' ;

scalar : number | flag | STRING ;

generator : ID ('(' (path=STRING (',' attribute)? | attribute)? ')')? ;

table : 'table' name ':' type ;

init : 'init' '{' assignment* '}' ;

assignment : target=name '=' expression ('as' label=name)? device? ;

control : result (',' result)* '=' (branch | loop) ('as' label=name)? ;

result : (name | '_') ':' type ;

branch : 'if' expression block 'else' block ;

loop : 'loop' name ('<' size)? ('while' expression)? ('carry' carried (',' carried)*)? block ;

carried : name ':' type '=' expression ;

block : '{' statement* 'yield' expression (',' expression)* '}' ;

check : 'require' size relation=('==' | '>=') size STRING ;

device : '@' ID (':' INTEGER)? ;

expression : primary ('|>' postOp)* ;

primary : ID arguments | name | number ;

postOp : ID arguments? ;

arguments : '(' (argument (',' argument)* ','?)? ')' ;

argument : attribute | running='_' | expression ;

attribute : ID '=' value ;

value : STRING | flag | real | size | list='[' (value (',' value)* ','?)? ']' ;

size : product (operators+=('+' | '-') product)* ;

product : factor (operators+=('*' | '/') factor)* ;

factor : minus='-'? (INTEGER | function=ID '(' size ',' size ')' | name | '(' size ')') ;

number : real | '-'? INTEGER ;

real : '-'? (REAL | 'inf' | 'nan') ;

flag : 'true' | 'false' ;

name
  : ID | QUOTED | 'graph' | 'param' | 'trainable' | 'table' | 'init' | 'as'
  | 'if' | 'else' | 'loop' | 'while' | 'carry' | 'yield' | 'require'
  ;

ID : [\p{L}_] [\p{L}\p{M}\p{Nd}_.]* ;
QUOTED : '`' (ESCAPE | ~[`\\\n])* '`' ;
STRING : '"' (ESCAPE | ~["\\\n])* '"' ;
INTEGER : [0-9]+ ;
REAL : ([0-9]+ '.' [0-9]* | '.' [0-9]+) EXPONENT? | [0-9]+ EXPONENT ;
COMMENT : '#' ~'\n'* -> skip ;
SPACE : [\p{White_Space}\uFEFF\u200B]+ -> skip ;
STRAY : . ;

fragment ESCAPE : '\\' ([`"\\] | 'u' HEX HEX HEX HEX) ;
fragment HEX : [0-9a-fA-F] ;
fragment EXPONENT : [eE] [+-]? [0-9]+ ;
