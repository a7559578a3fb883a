#!/usr/bin/env bash
# Runs a filtered top-k search on a Spark cluster of two executor JVMs on loopback, and checks the result.
# Usage: examples/spark/run.sh [TADPOLE_JAR]. Without a JAR it builds one. The first run downloads Spark.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(realpath "$here/../..")
venv=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/spark-venv
# shellcheck source=scripts/venv.sh
source "$root/scripts/venv.sh"

if (($# == 0)); then
  "$root/buildnativeoperations.sh" --java
  set -- "$root"/build/java/tadpole-*[0-9].jar
fi
if (($# != 1)) || [[ ! -f $1 ]]; then
  echo "run.sh: expected the path of one Tadpole JAR, not: $*" >&2
  exit 2
fi
tadpole_jar=$(realpath "$1")

ensure_venv "$venv" "$here/requirements.txt"
spark=$("$venv/bin/python" -c 'import importlib.util as u; print(*u.find_spec("pyspark").submodule_search_locations)')

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
javac --release 17 -Xlint:all,-path,-try -Werror -proc:none -cp "$tadpole_jar:$spark/jars/*" -d classes "$here"/*.java
jar --create --file search.jar -C classes .

# Workers keep their files in Spark's home, so it gets one that is thrown away.
mkdir -p home/conf
ln -s "$spark/bin" "$spark/jars" home/
cat >home/conf/log4j2.properties <<'END'
rootLogger.level = error
rootLogger.appenderRef.stderr.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
END
export SPARK_HOME=$work/home SPARK_CONF_DIR=$work/home/conf SPARK_LOCAL_DIRS=$work SPARK_SCALA_VERSION=2.13
export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1
jvm_options=-Djava.net.preferIPv4Stack=true
home/bin/spark-submit --master 'local-cluster[2,1,1024]' --jars "$tadpole_jar" --class ClusterCheck \
  --driver-java-options "$jvm_options" --conf spark.executor.extraJavaOptions="$jvm_options" \
  --conf spark.ui.enabled=false --conf spark.master.rest.enabled=false \
  --conf spark.scheduler.minRegisteredResourcesRatio=1 --conf spark.scheduler.maxRegisteredResourcesWaitingTime=120s \
  --conf spark.cores.max=2 search.jar
