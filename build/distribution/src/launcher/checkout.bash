# The launcher's layout in a checkout: Maven builds a part on first use and after a source change.
# shellcheck disable=SC2034,SC2154 # The launcher sets here, and reads spark_jars.

declare -r root=$here out=target/quick
version=$(sed -n '/<version>/{s/.*<version>\(.*\)<\/version>.*/\1/p;q;}' "$root/pom.xml")
declare -r version

# Prints the folder of the module that is the part $1.
module_of() {
  case $1 in
    runtime) echo runtime/model ;;
    cuda) echo runtime/cuda ;;
    ignite | spark) echo "integrations/$1" ;;
    *) echo "$1" ;;
  esac
}

# A module's stamp holds the checkout's path, because the class paths beside it are absolute.
is_current() {
  local -r stamp=$root/$1/$out/built
  [[ -f $stamp && $(<"$stamp") == "$root" ]] &&
    [[ -z $(cd "$root" && find pom.xml {.,*}/*/{pom.xml,src/main} -newer "$stamp" -print -quit) ]]
}

# Builds the module $1, and lists its dependencies of the scope $2 in its file $3.
build() {
  local -r stamp=$root/$1/$out/built
  command -v mvn >/dev/null || fail "building needs Maven 3.8 or later, but mvn is not on the PATH"
  echo "ingot: building $1 with Maven, which can take a few minutes" >&2
  rm -f "$stamp"
  printf %s "$root" >"$stamp.next"
  (cd "$root" && mvn --batch-mode --quiet -Dstyle.color=never -Dquick -Dmaven.test.skip -pl "$1" -am \
    package dependency:build-classpath "-DincludeScope=$2" \
    "-Dmdep.outputFile=\${project.build.directory}/$3") </dev/null >&2 || fail "the build failed"
  mv "$stamp.next" "$stamp"
}

# As build, unless the module is current.
ensure_built() {
  if is_current "$1"; then return; fi
  [[ -f $root/$1/pom.xml ]] || fail "there is no module $1"
  mkdir -p "$root/$1/$out" "$root/cli/$out"
  (
    # Of several first runs at once, one builds and the others wait for it.
    if command -v flock >/dev/null; then flock 9; fi
    is_current "$1" || build "$@"
  ) 9>"$root/cli/$out/built.lock"
}

provide() {
  case $1 in
    cuda) ;; # It is built with every command.
    spark) ensure_built "$(module_of spark)" compile provided.classpath ;;
    *) ensure_built "$(module_of "$1")" runtime classpath ;;
  esac
}

classpath() {
  local -r folder=$(module_of "$1")
  printf %s "$root/$folder/$out/ingot-${1/#cuda/runtime-cuda}-$version.jar"
  # All else that Spark's part needs is the command's, or Spark's own.
  if [[ $1 != spark ]]; then printf :%s "$(<"$root/$folder/$out/classpath")"; fi
}

conf() {
  echo "$root/$(module_of "$1")/conf"
}

find_spark() {
  local -r built=$root/$(module_of spark)/$out
  spark_jars=$(<"$built/provided.classpath")
  if [[ -z ${SPARK_HOME:-} ]]; then
    # Spark starts executor processes only from an installation, but they get this class path.
    export SPARK_HOME=$built/home
    mkdir -p "$SPARK_HOME/jars"
  fi
}
