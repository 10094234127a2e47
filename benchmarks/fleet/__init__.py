"""A simulated fleet of real agents, on real RabbitMQ, conductors, database and Placement."""
