// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IPawlSettlement} from "pawl/contracts/IPawlSettlement.sol";

/// @title Holds the ether that an exchange on Pawl trades as its base asset.
/// @notice Whoever holds the settlement contract's posting key, or can replace that key, can take all of it.
contract Bridge {
    /// @notice The exchange counts in whole units of this size.
    uint256 public constant UNIT = 0.001 ether;
    /// @dev The exchange's numbers are exact up to here.
    uint256 private constant MAX_AMOUNT = 2 ** 53 - 1;

    IPawlSettlement public immutable settlement;
    mapping(uint256 id => bool) public paid;

    /// @dev The exchange copies `chainId` into each withdrawal, and pays `sender` back if it cannot take the deposit.
    event Deposited(uint256 chainId, address sender, bytes32 owner, uint256 amount);
    event Withdrawn(uint256 indexed id, address indexed to, uint256 amount);

    error NoOwner();
    error NotWholeUnits(uint256 value);
    error TooManyUnits(uint256 amount);
    error AlreadyPaid(uint256 id);
    error PaymentRefused(address to);

    constructor(IPawlSettlement chainSettlement) {
        // This reverts unless the address is a settlement contract. With any other, deposits could never leave.
        chainSettlement.size();
        settlement = chainSettlement;
    }

    /// @param owner The Ed25519 public key of the account to credit.
    function deposit(bytes32 owner) external payable {
        uint256 amount = msg.value / UNIT;
        if (owner == 0) revert NoOwner();
        if (amount == 0 || amount * UNIT != msg.value) revert NotWholeUnits(msg.value);
        if (amount > MAX_AMOUNT) revert TooManyUnits(amount);
        emit Deposited(block.chainid, msg.sender, owner, amount);
    }

    /// @notice Pays out the key `withdrawal/<id>`, once. Anyone may call it, since the proof fixes who gets how much.
    function withdraw(uint256 id, address to, uint256 amount, IPawlSettlement.StateProof calldata proof) external {
        if (paid[id]) revert AlreadyPaid(id);
        // This comes before the payment, so a recipient that calls back finds the withdrawal spent.
        paid[id] = true;
        settlement.verifyState(bytes.concat("withdrawal/", decimal(id)), recordOf(to, amount), proof);
        emit Withdrawn(id, to, amount);
        (bool sent, ) = to.call{value: amount * UNIT}("");
        if (!sent) revert PaymentRefused(to);
    }

    /// @dev The key's value as canonical JSON. It names this contract and this chain, so no other bridge pays it.
    function recordOf(address to, uint256 amount) private view returns (bytes memory) {
        bytes memory bridge = bytes.concat(
            '{"address":"', hexOf(address(this)), '","chainId":', decimal(block.chainid), "}"
        );
        return bytes.concat('{"amount":', decimal(amount), ',"bridge":', bridge, ',"to":"', hexOf(to), '"}');
    }

    function decimal(uint256 number) private pure returns (bytes memory text) {
        do {
            text = bytes.concat(bytes1(uint8(48 + (number % 10))), text);
            number /= 10;
        } while (number > 0);
    }

    function hexOf(address account) private pure returns (bytes memory text) {
        bytes16 digits = "0123456789abcdef";
        text = new bytes(42);
        (text[0], text[1]) = ("0", "x");
        uint160 rest = uint160(account);
        for (uint256 i = 41; i > 1; i--) {
            text[i] = digits[rest & 15];
            rest >>= 4;
        }
    }
}
