"""Release histories, played through real Helm 3, Helm 4, kubectl and Flux's apply library."""
