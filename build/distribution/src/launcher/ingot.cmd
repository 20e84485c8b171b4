@echo off
rem Runs the ingot command on Windows, with those of the optional parts that are installed.
rem JAVA_HOME chooses the JDK, and INGOT_JAVA_OPTS holds further options for it.
setlocal DisableDelayedExpansion

for %%F in ("%~dp0..") do set "JARS=%%~fF\lib"
if not exist "%JARS%\cli\" goto misplaced

set "JAVA="
if defined JAVA_HOME set "JAVA=%JAVA_HOME:"=%\bin\java.exe"
if not defined JAVA_HOME for %%F in (java.exe) do set "JAVA=%%~$PATH:F"
if not exist "%JAVA%" goto noJava

rem A JDK's release file has a line such as JAVA_VERSION="17.0.2". Without one, 17 is assumed.
set MAJOR=17
for %%F in ("%JAVA%\..\..\release") do set "RELEASE=%%~fF"
if not exist "%RELEASE%" goto versionKnown
for /f "usebackq tokens=1,2 delims==.-" %%A in ("%RELEASE%") do if "%%A"=="JAVA_VERSION" set MAJOR=%%B
set MAJOR=%MAJOR:"=%
:versionKnown
if %MAJOR% lss 17 goto oldJava

set OPTIONS=-XX:+UseSerialGC -XX:MaxRAMPercentage=60 --enable-native-access=ALL-UNNAMED
rem From JDK 24 on, the JVM warns that protobuf uses sun.misc.Unsafe.
if %MAJOR% geq 24 set OPTIONS=%OPTIONS% --sun-misc-unsafe-memory-access=allow
set OPTIONS=%OPTIONS% "-Dingot.runtime.classpath=%JARS%\runtime\*"
if exist "%JARS%\cuda\" set OPTIONS=%OPTIONS% "-Dingot.cuda.classpath=%JARS%\cuda\*;%JARS%\runtime\*"
if exist "%JARS%\spark\" set OPTIONS=%OPTIONS% "-Dingot.spark.classpath=%JARS%\spark\*;%JARS%\cli\*;%JARS%\runtime\*"
if exist "%JARS%\ignite\" set OPTIONS=%OPTIONS% "@%JARS%\ignite\jvm.options"

rem This script does not put Spark on the class path. A bare = ends an argument, so --spark=M is found too.
if not "%~1"=="job" goto notJob
:nextJobArgument
shift
if "%~1"=="" goto run
if not "%~1"=="--spark" goto nextJobArgument
>&2 echo ingot: on Windows, job --spark starts through spark-submit, with the jars that "ingot classpath --spark" prints; see docs\spark.md
exit /b 2
:notJob

rem Text generation gets a small heap and no optimising compiler, for the reasons that bin/ingot gives.
if "%~1"=="generate" goto generation
if not "%~1"=="bench" goto run
:nextArgument
shift
if "%~1"=="" goto run
if "%~1"=="--prompt-tokens" goto generation
if not "%~1"=="--new-tokens" goto nextArgument
:generation
set OPTIONS=%OPTIONS% -XX:InitialRAMPercentage=0.1 -XX:MaxNewSize=16m -XX:-ShrinkHeapInSteps -XX:MaxHeapFreeRatio=40 -XX:MinHeapFreeRatio=20
set OPTIONS=%OPTIONS% -XX:TieredStopAtLevel=1

:run
"%JAVA%" %OPTIONS% %INGOT_JAVA_OPTS% -cp "%JARS%\cli\*;%JARS%\cuda\*;%JARS%\runtime\*;%JARS%\ignite\*" dev.ingot.cli.Main %*
exit /b %ERRORLEVEL%

:misplaced
>&2 echo ingot: this script is away from Ingot's other files; put its folder on the PATH instead of copying it
exit /b 2

:noJava
>&2 echo ingot: a JDK 17 or later is needed, but none was found; set JAVA_HOME
exit /b 2

:oldJava
>&2 echo ingot: a JDK 17 or later is needed, but "%JAVA%" is older; set JAVA_HOME
exit /b 2
