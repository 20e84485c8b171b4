plugins {
    application
    id("dev.ingot") version "0.2.0"
}

repositories {
    mavenLocal()
    mavenCentral()
}

application {
    mainModule = "com.example"
    mainClass = "com.example.App"
}

ingot {
    dims.put("n", 2)
    model("com/example/row_sums.ir") {
        className = "com.example.Totals"
        shapes.put("0", "2,3")
        patterns.from("src/main/mine.pat")
        outputs.add("y")
    }
}
