# The launcher's layout in the unpacked archive: each part is a folder of lib.
# shellcheck disable=SC2034,SC2154 # The launcher sets here.

declare -r root=${here%/*}

provide() {
  if [[ -d $root/lib/$1 ]]; then return; fi
  local part archive
  while read -r part archive; do
    [[ $part != "$1" ]] ||
      fail "this needs the optional part $1. Install it with: tar -xzf $archive --strip-components=1 -C $(printf %q "$root")"
  done <"$root/lib/parts"
  fail "the module $1 runs only from a checkout of Ingot"
}

# Prints the jars of those parts among the arguments that are installed.
jars_of() {
  local part jar separator=''
  for part; do
    for jar in "$root/lib/$part"/*.jar; do
      if [[ -f $jar ]]; then printf %s "$separator$jar" && separator=:; fi
    done
  done
}

classpath() {
  case $1 in
    cli) jars_of cli cuda runtime ;;
    cuda) jars_of cuda runtime ;;
    *) jars_of "$1" ;;
  esac
}

conf() {
  echo "$root/lib/$1"
}

find_spark() {
  [[ -n ${SPARK_HOME:-} ]] || fail "--spark needs Apache Spark 3.5 or 4: install it, and set SPARK_HOME to its folder"
  fail "--spark needs Apache Spark 3.5 or 4, but SPARK_HOME has no jars/spark-sql_*.jar: $SPARK_HOME"
}
