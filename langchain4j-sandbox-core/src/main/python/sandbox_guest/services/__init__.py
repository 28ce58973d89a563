"""The sandbox's end of the services that the JVM offers. Loaded only when there is one."""
