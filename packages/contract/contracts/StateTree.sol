// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @title Checks a value in the sparse Merkle tree of ICS 23's `SmtSpec`.
library StateTree {
    uint256 private constant PATH_BITS = 256;

    /// @notice Whether the siblings lead from this key and value to the root.
    /// @dev The leaf is hashed here, with a prefix that no inner node has, so an inner node cannot pass for a leaf.
    function holds(
        bytes32 root,
        bytes calldata key,
        bytes calldata value,
        bytes32[] calldata siblings
    ) internal pure returns (bool) {
        if (siblings.length > PATH_BITS) return false;
        bytes32 keyHash = sha256(key);
        bytes32 node = sha256(abi.encodePacked(bytes1(0x00), keyHash, sha256(value)));
        // The path starts at the hash's highest bit, so after this shift the lowest bit is the leaf's own side.
        uint256 path = uint256(keyHash) >> (PATH_BITS - siblings.length);
        for (uint256 i = 0; i < siblings.length; i++) {
            node = path & 1 == 1 ? parentHash(siblings[i], node) : parentHash(node, siblings[i]);
            path >>= 1;
        }
        return node == root;
    }

    function parentHash(bytes32 left, bytes32 right) private pure returns (bytes32) {
        return sha256(abi.encodePacked(bytes1(0x01), left, right));
    }
}
