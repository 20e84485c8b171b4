pluginManagement {
    repositories {
        mavenLocal()
        mavenCentral()
    }
}
