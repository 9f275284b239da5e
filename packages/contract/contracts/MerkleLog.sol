// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @title Checks the proofs of an RFC 6962 log.
/// @dev Each check climbs the tree one level at a time. `place` is a node's position in its level, and `last` is the
/// position of that level's last node. A last node at an even position has no sibling, and moves up as it is.
library MerkleLog {
    function leafHash(bytes calldata entry) internal pure returns (bytes32) {
        return sha256(abi.encodePacked(bytes1(0x00), entry));
    }

    /// @notice Whether the proof puts this leaf hash at `index` of the log with this size and root.
    function includes(
        uint64 size,
        bytes32 root,
        uint64 index,
        bytes32 leaf,
        bytes32[] calldata proof
    ) internal pure returns (bool) {
        if (index >= size) return false;
        bytes32 node = leaf;
        uint256 used = 0;
        uint64 place = index;
        for (uint64 last = size - 1; last > 0; last >>= 1) {
            bool isRight = place & 1 == 1;
            if (isRight || place < last) {
                if (used == proof.length) return false;
                bytes32 sibling = proof[used++];
                node = isRight ? parentHash(sibling, node) : parentHash(node, sibling);
            }
            place >>= 1;
        }
        return used == proof.length && node == root;
    }

    /// @notice Whether the proof shows that the new log is longer than the old one, and begins with all of its entries.
    function extendsLog(
        uint64 oldSize,
        bytes32 oldRoot,
        uint64 newSize,
        bytes32 newRoot,
        bytes32[] calldata proof
    ) internal pure returns (bool) {
        if (oldSize == 0 || oldSize >= newSize || proof.length == 0) return false;
        uint64 place = oldSize - 1;
        uint64 last = newSize - 1;
        // The climb starts at the largest full subtree that ends where the old log does.
        while (place & 1 == 1) {
            place >>= 1;
            last >>= 1;
        }
        // If that subtree is the whole old log, the proof leaves out its hash.
        uint256 used = 0;
        bytes32 oldNode = place == 0 ? oldRoot : proof[used++];
        bytes32 newNode = oldNode;
        for (; last > 0; last >>= 1) {
            if (place & 1 == 1 || place < last) {
                if (used == proof.length) return false;
                if (place & 1 == 1) {
                    oldNode = parentHash(proof[used], oldNode);
                    newNode = parentHash(proof[used], newNode);
                } else {
                    newNode = parentHash(newNode, proof[used]);
                }
                used++;
            }
            place >>= 1;
        }
        return used == proof.length && oldNode == oldRoot && newNode == newRoot;
    }

    function parentHash(bytes32 left, bytes32 right) private pure returns (bytes32) {
        return sha256(abi.encodePacked(bytes1(0x01), left, right));
    }
}
