"""With the wheel installed and nova.conf unchanged, Nova behaves as it always does."""

from base import NovaTest


class Stock(NovaTest):
    def test_a_guest_gets_its_card_and_its_cpus_ignore_it(self):
        self.add_host("a", [1])
        server = self.boot(self.flavor())
        self.assertEqual([0x10], self.buses(server))
        self.assertEqual(({0}, {1}), (self.guest_nodes(server), self.card_nodes(server)))
