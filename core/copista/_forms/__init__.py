"""The plain forms to which fitted copies reduce. `copista.forms` is their public face."""
